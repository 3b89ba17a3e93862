"""What every feature and model says of itself."""

from collections.abc import Sequence

from bcipress.release.model import Encoder, Method
from bcipress.settings import Settings


class Component(Settings):
    """A feature or a model. Its fields are its keys in a study file, and `kind` names it there."""

    def describe(self) -> str:
        """Return a phrase for the page's methods, in lower case and with no full stop."""
        raise NotImplementedError

    def fingerprint(self) -> str:
        """Return text that changes whenever the output could. Caches are keyed by it."""
        return repr(self)

    def credits(self) -> dict[str, Method]:
        """Return entries for the release's `methods`, by id."""
        return {}

    def network(self, channels: tuple[str, ...], steps: Sequence[Settings] = ()) -> Encoder | None:
        """Describe the network behind this component, when it is given these channels after these steps."""
        return None

    def libraries(self) -> list[str]:
        """Name further distributions whose versions the release and the caches should record."""
        return []


def built_in(method_id: str, name: str, description: str) -> dict[str, Method]:
    return {method_id: Method(name=name, description=description, code_license="MIT")}
