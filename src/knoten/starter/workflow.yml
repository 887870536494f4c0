name: knoten
on: [push, pull_request]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install knoten from its git URL
        env:
          KNOTEN_SOURCE: ${{ vars.KNOTEN_SOURCE || '$source' }}
        run: |
          : "${KNOTEN_SOURCE:?set this repository variable to git+https://HOST/PATH@COMMIT}"
          python -m pip install "$KNOTEN_SOURCE"
      - run: knoten validate
