"""What a search leaves behind so that it can be resumed.

A search is resumed by running its recipe again. Each optimiser's run has a page, from which it
takes its outcome in place of working. Only the last page holds an optimiser's inner state.
"""

from embryo.stateful import State


class DivergedError(Exception):
    """A resumed search does not do what its journal says that it did."""


class Journal:
    """`books` has an entry for each phase.

    Each has its `pages`, the `premise` on which they hold and, once it has ended, its `ending`.
    """

    def __init__(self, books: list[State] | None = None) -> None:
        self.books = books or []
        self._phase = -1
        self._premise = ""
        self._read = 0

    def begin_phase(self, premise: str) -> None:
        self._phase += 1
        self._premise = premise
        self._read = 0

    @property
    def book(self) -> State:
        """The present phase's. It is empty if the premise has changed."""
        books = self.books[self._phase :]
        return books[0] if books and books[0]["premise"] == self._premise else {}

    @property
    def pages(self) -> list[State]:
        return self.book.get("pages", [])

    @property
    def next_page(self) -> State | None:
        return self.pages[self._read] if self._read < len(self.pages) else None

    def turn(self) -> State | None:
        page = self.next_page
        self._read += 1
        return page

    def write(self, page: State) -> None:
        """Fill in the page that was last turned to."""
        if not self.book:
            earlier = (self.books + [{"premise": None}] * self._phase)[: self._phase]
            self.books[:] = [*earlier, {"premise": self._premise, "pages": []}]
        if self._read > 1:
            self.pages[self._read - 2].pop("inner", None)
        self.pages[self._read - 1 :] = [page]
        self.book.pop("ending", None)
