"""The data of the page's view of runs and of its charts."""
