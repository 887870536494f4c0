name: knoten
on: [push, pull_request]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install knoten from its git URL
        env:
          KNOTEN_SOURCE: ${{ vars.KNOTEN_SOURCE || '$source' }}
        run: |
          : "${KNOTEN_SOURCE:?set this repository variable to git+https://HOST/PATH@COMMIT}"
          python -m pip install "knoten-graph[govern] @ $KNOTEN_SOURCE"
      - run: knoten validate
      - name: Check that the record was not rewritten
        if: ${{ !cancelled() }}
        env:
          BEFORE: ${{ github.event.pull_request.base.sha || github.event.before }}
          KNOTEN_ROOT: ${{ vars.KNOTEN_ROOT }}
          TRUNK: ${{ github.event.repository.default_branch }}
        run: |
          case "$BEFORE" in
            *[!0]*) git cat-file -e "$BEFORE" || git fetch origin "$BEFORE" ;;  # after a forced push
            *) BEFORE=$(git merge-base HEAD "origin/$TRUNK") || BEFORE=HEAD ;;  # a new branch
          esac
          knoten validate --against "$BEFORE"
          if [ -n "$KNOTEN_ROOT" ] || [ -d verdicts/0000 ]; then
            : "${KNOTEN_ROOT:?set this repository variable to the fingerprint of the root key}"
            knoten govern audit --strict --root "$KNOTEN_ROOT" --against "$BEFORE"
          fi
