"""Each library's arrays over gpubench's buffers, and its results as plain memory."""

from __future__ import annotations

import ctypes
import importlib
import math
import os
import sys
from typing import Any

from gb_calls import Misuse, Unsupported

CUDA = 2  # DLPack's type of device


def require(name: str) -> Any:
    """Only such a library is cached as bytecode, which could hide an edit of a user's file."""
    sys.dont_write_bytecode = False
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise Unsupported(
            f"{sys.executable}: {error}; install it, or set GPUBENCH_PYTHON"
        ) from None
    finally:
        sys.dont_write_bytecode = True


def refuse_type(got: Any, wanted: Any) -> None:
    raise Misuse(f"it returns {got} where the suite has {wanted}")


class Lent:
    """A buffer, as the from_dlpack of any library takes it."""

    def __init__(self, tensor: int, device: tuple[int, int]) -> None:
        self.tensor, self.device = tensor, device

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(self, **_: Any) -> Any:
        kind = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
        return kind(("PyCapsule_New", ctypes.pythonapi))(
            self.tensor, CAPSULE_NAME, None
        )


CAPSULE_NAME = ctypes.create_string_buffer(b"dltensor")


class NumPy:
    is_mutable = True

    def __init__(self, device: tuple[int, int]) -> None:
        self.device, self.library = device, require("numpy")

    def wrap(self, spec: dict[str, Any]) -> Any:
        """Not through DLPack, from which NumPy makes only read-only arrays."""
        if spec["type"] == "bfloat16":
            require("ml_dtypes")
        dtype = self.library.dtype(spec["type"])
        memory = ctypes.c_char * (math.prod(spec["shape"]) * dtype.itemsize)
        return self.library.ndarray(
            spec["shape"], dtype, memory.from_address(spec["address"])
        )

    def settle(self, result: Any, like: Any) -> tuple[Any, int]:
        """The result as a dense array of that one's type and device, and its address. Whatever is
        lazy about it must be done, or queued, by then."""
        array = self.library.asarray(result)
        if (
            array.dtype != like.dtype
            and array.dtype.kind not in "biu" + like.dtype.kind
        ):
            refuse_type(array.dtype, like.dtype)
        array = array.astype(like.dtype, order="C", copy=not array.flags.writeable)
        return array, array.__array_interface__["data"][0]

    def release(self) -> None:
        """Gives cached memory back, for the sake of other workers."""


class CuPy(NumPy):
    def __init__(self, device: tuple[int, int]) -> None:
        self.device, self.library = device, require("cupy")
        self.library.cuda.Device(device[1]).use()

    def wrap(self, spec: dict[str, Any]) -> Any:
        return self.library.from_dlpack(Lent(spec["dlpack"], self.device))

    def settle(self, result: Any, like: Any) -> tuple[Any, int]:
        array = self.library.asarray(result)
        if (
            array.dtype != like.dtype
            and array.dtype.kind not in "biu" + like.dtype.kind
        ):
            refuse_type(array.dtype, like.dtype)
        array = array.astype(like.dtype, order="C", copy=False)
        return array, array.data.ptr

    def release(self) -> None:
        self.library.get_default_memory_pool().free_all_blocks()


class Torch(NumPy):
    def __init__(self, device: tuple[int, int]) -> None:
        self.device, self.library = device, require("torch")
        if device[0] == CUDA and not self.library.cuda.is_available():
            raise Unsupported(
                f"PyTorch {self.library.__version__} cannot use CUDA here"
            )
        if device[0] == CUDA:
            self.library.cuda.set_device(device[1])

    def wrap(self, spec: dict[str, Any]) -> Any:
        return self.library.from_dlpack(Lent(spec["dlpack"], self.device))

    def settle(self, result: Any, like: Any) -> tuple[Any, int]:
        torch = self.library
        tensor = result if isinstance(result, torch.Tensor) else torch.as_tensor(result)
        if tensor.dtype != like.dtype and not torch.can_cast(tensor.dtype, like.dtype):
            refuse_type(tensor.dtype, like.dtype)
        if not (
            type(tensor) is torch.Tensor
            and (tensor.dtype, tensor.device) == (like.dtype, like.device)
            and tensor.is_contiguous()
            and not tensor.is_neg()
        ):
            tensor = like.new_empty(tensor.shape).copy_(tensor)
        return tensor, tensor.data_ptr()

    def release(self) -> None:
        if self.device[0] == CUDA:
            self.library.cuda.empty_cache()


class Jax(NumPy):
    is_mutable = False

    def __init__(self, device: tuple[int, int]) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        os.environ.setdefault(
            "JAX_PLATFORMS", "cuda,cpu" if device[0] == CUDA else "cpu"
        )
        self.device, self.library = device, require("jax")
        try:
            self.place = self.library.devices("cuda" if device[0] == CUDA else "cpu")[
                device[1]
            ]
        except (RuntimeError, AssertionError) as error:
            raise Unsupported(f"JAX cannot use this device: {error}") from None
        self.library.config.update("jax_default_device", self.place)

    def wrap(self, spec: dict[str, Any]) -> Any:
        if spec["type"].endswith("64"):
            self.library.config.update("jax_enable_x64", True)
        array = self.library.numpy.from_dlpack(Lent(spec["dlpack"], self.device))
        if array.size and array.unsafe_buffer_pointer() != spec["address"]:
            raise Unsupported(f"JAX makes a copy of {spec['name']}")
        return array

    def settle(self, result: Any, like: Any) -> tuple[Any, int]:
        """JAX has streams and threads of its own, so it is waited for."""
        jax = self.library
        array = result if isinstance(result, jax.Array) else jax.numpy.array(result)
        if array.dtype != like.dtype:
            if not jax.numpy.can_cast(array.dtype, like.dtype, "same_kind"):
                refuse_type(array.dtype, like.dtype)
            array = array.astype(like.dtype)
        if array.devices() != {self.place}:
            array = jax.device_put(array, self.place)
        return array, array.block_until_ready().unsafe_buffer_pointer()


LIBRARIES = {"numpy": NumPy, "torch": Torch, "cupy": CuPy, "jax": Jax}
