"""A cache for results that folds and grid points would otherwise compute again."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

Value = TypeVar("Value")


class BoundedCache(Generic[Value]):
    """Keep the most recently used values whose sizes add up to at most `capacity`.

    ``functools.lru_cache`` counts entries, but ours differ in size by orders of magnitude.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._used = 0
        self._lock = Lock()

    def get(self, key: Hashable) -> Value | None:
        """Return the value kept for `key`, or None."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Value, size: int) -> None:
        """Keep `value`, unless it alone would overflow the cache."""
        with self._lock:
            if size > self.capacity or key in self._entries:
                return
            self._entries[key] = value, size
            self._used += size
            while self._used > self.capacity:
                self._used -= self._entries.popitem(last=False)[1][1]

    def clear(self) -> None:
        """Forget everything."""
        with self._lock:
            self._entries.clear()
            self._used = 0
