title: Domain adaptation for Arabic sentiment
author: the dasent developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, .venv, runs, .doctrees, .executed]

repository:
  # Set this to the project's address on GitHub, and each notebook gets links that launch it in Colab and Binder.
  url: ""

execute:
  # The extension dasent_book.build.extension executes the notebooks and the chapters, in parallel.
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [attrs_inline, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

latex:
  # The PDF is printed by Chromium, and this extension would only slow the build.
  use_jupyterbook_latex: false

html:
  home_page_in_navbar: true

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list, less sphinx_thebe, whose script fails on every page, and those that we do not use.
    extensions:
      - dasent_book.build.extension
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinxcontrib.bibtex
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    napoleon_use_ivar: true
    strip_signature_backslash: true  # makes napoleon escape the underscore of a fitted attribute, such as coef_
    napoleon_use_rtype: false
    autodoc_typehints: none
    autodoc_member_order: bysource
    default_role: code
    html_static_path: [book/_static]
    html_css_files: [course.css, dasent.css]
    html_js_files: [arabic-in-code.js, download.js, local-links.js, search.js]
    myst_heading_anchors: 2
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_merge_streams: true
    html_theme_options:
      navbar_persistent: []
      use_fullscreen_button: false
      launch_buttons: { notebook_interface: "", binderhub_url: "" }
      logo: { text: "dasent" }
