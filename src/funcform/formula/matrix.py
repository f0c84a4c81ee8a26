"""A design matrix that is never held whole.

A factor's dummy columns are stored as one code a row, and products with them are sums by level,
so their cost does not grow with the number of levels. All work goes chunk by chunk, in cache.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import overload

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from funcform.cores import ONE_CORE, share_out
from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.chunks import ROWS_IN_CACHE, chunks

_CHUNK_CELLS = 1 << 18
_NARROW, _WIDE = 7, 32
# The parts are the same on any machine, so that the sums are too.
_PARTS, _PRODUCTS_WORTH_SHARING = 4, 200_000_000


@dataclass(frozen=True)
class Dummies:
    """Columns of which at most one is not zero in each row."""

    cells: Ints
    """Each row's level, or combination of levels."""
    places: Ints
    """Each cell's column in the matrix, or -1 for a cell that has none, such as a baseline."""
    values: Floats | None = None
    """What each row holds in its cell's column, where that is not 1."""

    def take(self, rows: slice | Ints | Bools) -> "Dummies":
        values = None if self.values is None else self.values[rows]
        return Dummies(self.cells[rows], self.places, values)

    @overload
    def times(self, weights: Floats) -> Floats: ...
    @overload
    def times(self, weights: None) -> Floats | None: ...
    def times(self, weights: Floats | None) -> Floats | None:
        """Each row's value times its weight, where None stands for all ones."""
        if self.values is None or weights is None:
            return weights if self.values is None else self.values
        return self.values * weights

    def indexed(self, rows: slice) -> "Dummies":
        """Some rows, with codes of the type that NumPy indexes by."""
        taken = self.take(rows)
        return Dummies(taken.cells.astype(np.intp), self.places, taken.values)

    def product(self, padded: Floats) -> Floats:
        """These columns times their coefficients, from all the matrix's and a last one of 0."""
        return self.times(padded[self.places].take(self.cells))

    def sums(self, values: Floats | None) -> Floats:
        """Each cell's sum of some values."""
        return sums_by(self.cells, values, len(self.places))


@dataclass(frozen=True)
class Matrix:
    """Plain columns, keyed by their place, and sets of dummy columns."""

    n_rows: int
    n_columns: int
    plain: dict[int, Floats]
    dummies: tuple[Dummies, ...] = ()
    shifts: dict[int, float] | None = None
    """What is subtracted from plain columns as they are read."""

    @staticmethod
    def of_rows(rows: Floats) -> "Matrix":
        return Matrix(len(rows), rows.shape[1], dict(enumerate(rows.T)))

    def take(self, rows: slice | Ints | Bools) -> "Matrix":
        """The matrix of some of the rows."""
        n_rows = np.broadcast_to(True, self.n_rows)[rows].size
        plain = {place: column[rows] for place, column in self.plain.items()}
        dummies = tuple(each.take(rows) for each in self.dummies)
        return replace(self, n_rows=n_rows, plain=plain, dummies=dummies)

    def select(self, places: Ints) -> "Matrix":
        """The matrix of some of the columns."""
        moved = np.full(self.n_columns + 1, -1)
        moved[places] = np.arange(len(places))
        kept = {place: int(moved[place]) for place in self.plain if moved[place] >= 0}
        dummies = (replace(each, places=moved[each.places]) for each in self.dummies)
        return Matrix(
            self.n_rows,
            len(places),
            {new: self.plain[old] for old, new in kept.items()},
            tuple(each for each in dummies if each.places.max() >= 0),
            {new: (self.shifts or {}).get(old, 0.0) for old, new in kept.items()},
        )

    def with_columns(self, columns: Iterable[Floats]) -> "Matrix":
        """The matrix with more plain columns at its end."""
        added = dict(enumerate(columns, self.n_columns))
        return replace(self, n_columns=self.n_columns + len(added), plain=self.plain | added)

    def centred(self, start: int = 0) -> "Matrix":
        """The matrix with each plain column from `start` on measured from its middle."""
        shifts = {place: middle(each) for place, each in self.plain.items() if place >= start}
        return replace(self, shifts=shifts)

    def chunks(self, width: int | None = None) -> Iterator[slice]:
        """Runs of rows short enough for `width` columns of them to stay in cache."""
        size = min(max(_CHUNK_CELLS // (width or self.n_columns), 4096), ROWS_IN_CACHE)
        return chunks(self.n_rows, size)

    def dense(self, rows: slice | None = None) -> Floats:
        """Some rows written out, transposed: one row of the result for each column."""
        rows = slice(0, self.n_rows) if rows is None else rows
        # The spare last row, place -1, takes whatever belongs to no column.
        block = np.zeros((self.n_columns + 1, rows.stop - rows.start))
        for place in self.plain:
            self._read(place, rows, block[place])
        for each in (each.take(rows) for each in self.dummies):
            at = each.places[each.cells], np.arange(block.shape[1])
            block[at] = 1.0 if each.values is None else each.values
        return block[:-1]

    @ONE_CORE
    def times(self, coefficients: Floats) -> Floats:
        """X b."""
        padded, result = np.append(coefficients, 0.0), np.zeros(self.n_rows)
        for rows in chunks(self.n_rows):
            total = result[rows]
            for place, column in self._plain_in(rows):
                blas.daxpy(column, total, a=padded[place])
            for each in self.dummies:
                total += each.indexed(rows).product(padded)
        return result

    @ONE_CORE
    def transposed_times(self, values: Floats) -> Floats:
        """X' v."""
        result = np.zeros(self.n_columns + 1)
        for rows in chunks(self.n_rows):
            for place, column in self._plain_in(rows):
                result[place] += np.dot(column, values[rows])
            for each in (each.indexed(rows) for each in self.dummies):
                result[each.places] += each.sums(each.times(values[rows]))
        return result[:-1]

    def sums_by(self, groups: Ints, n_groups: int, values: Floats) -> Floats:
        """X' v within each group of rows: one column of the result for each group."""
        result = np.zeros((self.n_columns + 1, n_groups))
        by = Dummies(groups, np.arange(n_groups))
        # Each chunk pays for the whole result, so it has to be the larger of the two.
        for rows in chunks(self.n_rows, max(ROWS_IN_CACHE, 4 * result.size)):
            own = by.indexed(rows)
            for place, column in self._plain_in(rows):
                result[place] += own.sums(column * values[rows])
            for each in self.dummies:
                result[each.places] += _cross_sums(each.take(rows), own, values[rows])
        return result[:-1]

    def sparse_sums_by(self, groups: Ints, n_groups: int, values: Floats) -> sparse.csr_array:
        """As `sums_by`, for when most groups lack most levels."""
        shape, column = (self.n_columns + 1, n_groups), np.empty(self.n_rows)
        plain = ((place, self._read(place, slice(None), column)) for place in self.plain)
        entries = chain(
            ((np.full(self.n_rows, place), read * values) for place, read in plain),
            ((each.places[each.cells] % shape[0], each.times(values)) for each in self.dummies),
        )
        parts = (sparse.csr_array((data, (places, groups)), shape) for places, data in entries)
        return sum(parts, sparse.csr_array(shape))[:-1]

    @ONE_CORE
    def gram(self, weights: Floats | None = None) -> Floats:
        """X' W X."""
        is_dense = len(self.plain) > max(2 * _NARROW, self.n_columns / 4)
        if not is_dense or self.n_rows * len(self.plain) ** 2 < _PRODUCTS_WORTH_SHARING:
            return self._gram(weights)

        def of_part(rows: slice) -> Floats:
            return Matrix._gram(self.take(rows), None if weights is None else weights[rows])

        size = max(-(-self.n_rows // _PARTS), 4 * self.n_columns)
        return np.sum(share_out(of_part, chunks(self.n_rows, size)), axis=0)

    def _gram(self, weights: Floats | None) -> Floats:
        within = np.zeros((self.n_columns + 1,) * 2)
        between = np.zeros_like(within)
        for rows, places, block, dummies in self._pieces():
            weight = None if weights is None else weights[rows]
            if weight is not None and len(places) > _WIDE and weight.min() >= 0:
                # BLAS does half the work on the product of a block with itself.
                block *= np.sqrt(weight)
                within[np.ix_(places, places)] += block @ block.T
                weighted = block * np.sqrt(weight) if dummies else block
            else:
                weighted = block if weight is None else block * weight
                within[np.ix_(places, places)] += _products(weighted, block)
            for each in dummies:
                within[each.places, each.places] += each.sums(each.times(each.times(weight)))
                for place, column in zip(places, weighted, strict=True):
                    between[place, each.places] += each.sums(each.times(column))
            for first, second in combinations(dummies, 2):
                between[np.ix_(first.places, second.places)] += _cross_sums(first, second, weight)
        return (within + between + between.T)[:-1, :-1]

    @ONE_CORE
    def quadratic_forms(self, inner: Floats) -> Floats:
        """x' A x for each row x, given a symmetric A."""
        padded, result = np.pad(inner, (0, 1)), np.empty(self.n_rows)
        for rows, places, block, dummies in self._pieces():
            products = padded[np.ix_(places, places)] @ block
            for each in dummies:
                products += each.times(
                    (2 * padded[np.ix_(places, each.places)]).take(each.cells, 1)
                )
            total = np.einsum("ij,ij->j", products, block, out=result[rows])
            for each in dummies:
                total += each.times(each.times(padded[each.places, each.places].take(each.cells)))
            for first, second in combinations(dummies, 2):
                table = 2 * padded[np.ix_(first.places, second.places)]
                total += first.times(second.times(table.take(_cell_pairs(first, second))))
        return result

    def _read(self, place: int, rows: slice, out: Floats) -> Floats:
        return np.subtract(self.plain[place][rows], (self.shifts or {}).get(place, 0.0), out=out)

    def _plain_in(self, rows: slice) -> Iterator[tuple[int, Floats]]:
        shifts = self.shifts or {}
        for place, column in self.plain.items():
            yield place, column[rows] - shifts[place] if shifts.get(place) else column[rows]

    def _pieces(self) -> Iterator[tuple[slice, Ints, Floats, list[Dummies]]]:
        """For each chunk: its rows, a dense block with its places, and the dummies left as codes.

        Sums by level cost a pass for each pair of terms, so in a model of many terms the small
        factors are written out for BLAS instead.
        """
        few = len(self.plain) + len(self.dummies) - 2
        coded = [each for each in self.dummies if len(each.places) > few]
        written = [
            (place, each, cell)
            for each in self.dummies
            if len(each.places) <= few
            for cell, place in enumerate(each.places.tolist())
            if place >= 0
        ]
        places = np.array([*self.plain, *(place for place, _, _ in written)], dtype=np.intp)
        for rows in self.chunks(len(places) + 1):
            block = np.empty((len(places), rows.stop - rows.start))
            for out, place in zip(block, self.plain, strict=False):
                self._read(place, rows, out)
            for out, (_, each, cell) in zip(block[len(self.plain) :], written, strict=True):
                out[:] = each.cells[rows] == cell
                if each.values is not None:
                    out *= each.values[rows]
            yield rows, places, block, [each.indexed(rows) for each in coded]


def _products(weighted: Floats, block: Floats) -> Floats:
    """`weighted @ block.T`, which is symmetric. BLAS takes a few columns faster one at a time."""
    if len(block) > _NARROW:
        return weighted @ block.T
    products = np.empty((len(block),) * 2)
    for index, column in enumerate(weighted):
        products[index, index:] = products[index:, index] = block[index:] @ column
    return products


def ones(n_rows: int) -> Floats:
    """A column of ones that takes no memory."""
    return np.broadcast_to(1.0, n_rows)


def middle(column: Floats) -> float:
    """A value from the thick of the column. Unlike a mean, it leaves a constant exactly zero."""
    sample = np.sort(column[:: len(column) // 200 + 1])
    return float(sample[len(sample) // 2])


def sums_by(groups: Ints, values: Floats | None, n_groups: int) -> Floats:
    """As `np.bincount`, less its pass to find the largest group. None stands for all ones."""
    sums = np.zeros(n_groups)
    np.add.at(sums, groups, 1.0 if values is None else values)
    return sums


def _cell_pairs(first: Dummies, second: Dummies) -> Ints:
    return first.cells.astype(np.intp, copy=False) * len(second.places) + second.cells


def _cross_sums(first: Dummies, second: Dummies, weights: Floats | None) -> Floats:
    shape = len(first.places), len(second.places)
    values = first.times(second.times(weights))
    return sums_by(_cell_pairs(first, second), values, shape[0] * shape[1]).reshape(shape)
