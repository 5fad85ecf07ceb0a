"""The site is built from the repository's root, so links work on GitHub too."""

project = "mirdx"
root_doc = "index"
include_patterns = [
    "index.md",
    "CHANGELOG.md",
    "docs/*.md",
    "docs/*.rst",
    "notebooks/*.ipynb",
]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["tables.css"]
html_title = "mirdx"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
