"""The page for methodologists: the fit's parameters and history, and Winkler's models and diagnostics."""

from reviewer.screens.model import deferred
from reviewer.screens.model.fields import FieldsPanel
from reviewer.screens.model.history import FitHistoryPanel
from reviewer.state.workspace import Workspace
from reviewer.widgets.sections import Sections


class MethodsPage(Sections):
    def __init__(self, workspace: Workspace) -> None:
        self.fields, self.history = FieldsPanel(workspace), FitHistoryPanel(workspace)
        self.held_out = deferred.Deferred(workspace, deferred.held_out)
        self.options = deferred.Deferred(workspace, deferred.model_options)
        super().__init__(
            "For methodologists",
            ("What each field weighs (m and u)", self.fields),
            ("How λ was chosen", self.held_out),
            ("The fit's history", self.history),
            ("Settings, and Winkler's models", self.options),
            ("Compare models", deferred.Deferred(workspace, deferred.comparison)),
            ("Regions", deferred.Deferred(workspace, deferred.regions)),
            ("Dependent fields", deferred.Deferred(workspace, deferred.residuals)),
        )
