"""The graph as one offline web page."""
