"""Settings for Sphinx. `make docs` builds the manual into build/html."""

from sklearn_discourse import __version__

project = "sklearn-discourse"
copyright = "2026, the sklearn-discourse developers"
release = __version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
html_theme = "furo"
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
default_role = "literal"
myst_heading_anchors = 3

autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": "BaseEstimator,Exception"}
numpydoc_show_class_members = False


def _skip_inherited(app, what, name, member, skip, options):
    # scikit-learn's own methods link into its manual, which a build without a network lacks.
    home = getattr(member, "__module__", None) or ""
    return True if home.startswith("sklearn.") or name.endswith("_request") else None


def setup(app):
    """Register this file's hooks."""
    app.connect("autodoc-skip-member", _skip_inherited)
