"""The models under test: behind an OpenAI-compatible endpoint, or run here by transformers."""

from debiasbench.models.base import Model
from debiasbench.models.spec import LOCAL_PREFIX, ModelSpec


def open_model(spec: ModelSpec) -> Model:
    # Imported late, since torch is an extra and both are slow to load.
    if spec.name.startswith(LOCAL_PREFIX):
        from debiasbench.models.local import LocalModel

        return LocalModel(spec)
    from debiasbench.models.endpoint import EndpointModel

    return EndpointModel(spec)
