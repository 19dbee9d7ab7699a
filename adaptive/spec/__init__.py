"""Studies that are set up from a TOML spec."""

from adaptive.spec.loading import load_spec
from adaptive.spec.schema import Spec
from adaptive.spec.setup import Setup, setups

__all__ = ["Setup", "Spec", "load_spec", "setups"]
