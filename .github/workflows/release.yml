# Begun with `maturin generate-ci github`. Each archive holds the very program that is in the wheel for its system.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  # By hand it builds everything, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

jobs:
  build:
    name: Build for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --out wheels
          sccache: false
      - name: Try the wheel, and make the archive from it
        env:
          TARGET: ${{ matrix.target }}
        run: |
          python scripts/try_wheel.py wheels/*.whl
          python scripts/archive_wheel.py wheels/*.whl "$TARGET" archives
      - uses: actions/upload-artifact@v6
        with:
          name: built-${{ matrix.target }}
          path: |
            wheels
            archives

  release:
    name: Publish the GitHub release
    # A run by hand can be on a tag too, so the event decides.
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write # to make the release
      id-token: write # to sign the provenance
      attestations: write # to store the provenance
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Check the tag against the version, and write the checksums
        run: |
          ls "wheels/mcp_census-${GITHUB_REF_NAME#v}"-*.whl
          mkdir release
          cp wheels/* archives/* release
          cd release
          sha256sum -- * >../SHA256SUMS
          mv ../SHA256SUMS .
      - uses: actions/attest@v4
        with:
          subject-path: release/*
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md before you upgrade." release/*

  pypi:
    name: Publish the wheels
    needs: release
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write # for trusted publishing, which needs no stored token
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
