name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: rust:1.95-trixie
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          # The checks take earlier releases from git, and `cargo install --git` needs a whole clone.
          fetch-depth: 0
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - run: scripts/setup
      - run: scripts/release "$GITHUB_REF_NAME"
      - run: scripts/check-release
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist/
          if-no-files-found: error

  desktop:
    strategy:
      matrix:
        include:
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, ending: .exe }
          - { runner: macos-latest, target: aarch64-apple-darwin, ending: "" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    env:
      TARGET: ${{ matrix.target }}
      ENDING: ${{ matrix.ending }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          rustup target add "$TARGET"
          cargo build --locked --release --package roomlet --package roomlet-hub --target "$TARGET"
          mkdir dist
          for name in roomlet roomlet-hub; do
            cp "target/$TARGET/release/$name$ENDING" "dist/$name-$TARGET$ENDING"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  # The only job that can write, and it runs none of the repository's code.
  publish:
    needs: [test, linux, desktop]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum ./*-windows-* ./*-apple-* >>SHA256SUMS
          sha256sum --check --strict SHA256SUMS
          gh release create "$GITHUB_REF_NAME" ./* --repo "$GITHUB_REPOSITORY" --verify-tag --notes "$NOTES"
        env:
          GH_TOKEN: ${{ github.token }}
          NOTES: >-
            Check a download with `sha256sum --check --ignore-missing SHA256SUMS`.
            The builds for Windows and macOS are for developing a game, and have not been run
            on those systems: `docs/reference/relay.md` has what they leave out.
