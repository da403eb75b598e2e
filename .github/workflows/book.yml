name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      DASENT_DATA: /home/runner/corpora
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
      - uses: actions/cache@v5
        with:
          path: ${{ env.DASENT_DATA }}
          key: corpora-${{ hashFiles('dasent/resources/manifest.csv') }}
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run
      - uses: actions/upload-artifact@v7
        with:
          name: book
          path: _build/html
          include-hidden-files: true

  publish:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: book
      # A branch, and not a Pages artifact, because Colab and Binder read the notebooks from it.
      - name: Push the book to gh-pages
        env:
          TOKEN: ${{ github.token }}
        run: |
          git init --quiet --initial-branch gh-pages
          git add --all
          git -c user.name=github-actions -c user.email=github-actions@github.com commit --quiet --message "Publish the book"
          git push --force "https://x-access-token:${TOKEN}@github.com/${GITHUB_REPOSITORY}" gh-pages
