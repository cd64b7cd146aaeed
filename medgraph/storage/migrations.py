"""How what earlier formats stored is read today. Nothing on disk is rewritten."""

from medgraph.results import Row

# Classifier formats 1 and 2: today's name of each saved class, and of those of its fields that had another.
_CALIBRATOR = {"stack": "calibrator"}
_RENAMED = {
    "Blend": ("Ensemble", {"readers": "vectorizers", "views": "stages"}),
    "View": ("Stage", {"cues": "keywords", **_CALIBRATOR}),
    "Cues": ("KeywordModels", {"bag": "tfidf"}),
    "Forest": ("Forest", {"cues": "features"}),
    "Branch": ("MeshBranch", {"bag": "tfidf"}),
    "Bag": ("Tfidf", {}),
    "Weighting": ("TfidfWeights", {}),
    "Landmarks": ("Nystroem", {}),
    "Pairs": ("PolynomialNystroem", {}),
    "Stack": ("Calibrator", {}),
    "Shape": ("GraphSettings", {}),
    "Nodes": ("Nodes", {"bags": "tfidfs"}),
    "Doc2Doc": ("Doc2Doc", {"shape": "settings", **_CALIBRATOR}),
    "Layout": ("InputLayout", {"room": "max_tokens"}),
    "Transformer": ("Transformer", _CALIBRATOR),
}


def classifier_report(saved: Row) -> Row:
    """With the keys that format 1 lacks."""
    return {"files": [], "unlabelled": 0, "inputs": None, "prompts": ["", ""]} | saved if saved["format"] < 2 else saved


def saved_class(classifier_format: int, name: str, fields: Row) -> tuple[str, Row]:
    """A part of a classifier's model, under today's names."""
    if classifier_format >= 3 or name not in _RENAMED:
        return name, fields
    name, renamed = _RENAMED[name]
    return name, {renamed.get(field, field): value for field, value in fields.items()}


def training_set_file(classifier_format: int) -> str:
    return "training_set.json" if classifier_format >= 3 else "lesson.json"
