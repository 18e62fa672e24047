"""What a search leaves behind so that it can be resumed.

A search is resumed by running its recipe again. Each optimiser's run has a page, from which it
takes its outcome in place of working. Only the last page holds an optimiser's inner state.
"""

from embryo.stateful import State


class Journal:
    """`books` has one entry per phase: its `pages`, and the `premise` on which they hold."""

    def __init__(self, books: list[State] | None = None) -> None:
        self.books, self._phase, self._premise, self._read = books or [], -1, "", 0

    def begin_phase(self, premise: str) -> None:
        self._phase, self._premise, self._read = self._phase + 1, premise, 0

    @property
    def pages(self) -> list[State]:
        books = self.books[self._phase :]
        return books[0]["pages"] if books and books[0]["premise"] == self._premise else []

    @property
    def next_page(self) -> State | None:
        return self.pages[self._read] if self._read < len(self.pages) else None

    @property
    def ahead(self) -> bool:
        """Whether it knows of work on this phase that the search has not caught up with."""
        return bool(self.next_page or (self.books[self._phase :] and not self.pages))

    def turn(self) -> State | None:
        page, self._read = self.next_page, self._read + 1
        return page

    def write(self, page: State) -> None:
        """Fill in the page that was last turned to."""
        if not self.pages:
            self.books[self._phase :] = [{"premise": self._premise, "pages": []}]
        if self._read > 1:
            self.pages[self._read - 2].pop("inner", None)
        self.pages[self._read - 1 :] = [page]
