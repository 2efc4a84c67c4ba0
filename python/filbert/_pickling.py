"""A plain message where `pickle` meets a lambda, which leaves cloudpickle and dill free to take it.

An object is not told which pickler asks for it. But those two send a class that has no importable
name by value, while `pickle` hands it to the reducer of its type: here, one that raises.
"""

import copyreg
import pickle
from collections.abc import Mapping
from typing import Any, NoReturn

from filbert.errors import InputError


class PicklingError(InputError, pickle.PicklingError):
    """A user's function cannot be pickled."""


class _Objection(type):
    message: str


def _object(objection: _Objection) -> NoReturn:
    raise PicklingError(objection.message)


copyreg.pickle(_Objection, _object)


def objection_to(functions: Mapping[str, Any]) -> type | None:
    """Return None, or else an object to pickle ahead of these functions, which names the cause."""
    for name, function in functions.items():
        try:
            pickle.dumps(function)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            message = (
                f"The model cannot be pickled or sent to another process, because of {name} "
                f"({error}). Define the function at the top level of a module, not as a lambda or "
                "inside another. Or use fit.save(), threads, a Dask client or cloudpickle."
            )
            return _Objection("objection", (), {"message": message})
    return None
