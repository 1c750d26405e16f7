# The root of Quarto's project. The site is configured in ../_quarto.yml, and built by `make docs`.
project:
  type: website
  output-dir: _docs
metadata-files: [../_quarto.yml]
