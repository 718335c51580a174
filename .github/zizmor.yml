rules:
  unpinned-uses:
    config:
      # These are GitHub's, maturin's and the Python Packaging Authority's own. Any other action needs a commit hash.
      policies:
        actions/*: ref-pin
        github/*: ref-pin
        PyO3/maturin-action: ref-pin
        pypa/gh-action-pypi-publish: ref-pin
