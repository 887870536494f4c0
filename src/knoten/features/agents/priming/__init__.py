"""The parts of `prime`: what it says, how it quotes, and how it keeps to a budget."""
