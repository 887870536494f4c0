name: households
relations:
  places: {inverse: placedBy}
