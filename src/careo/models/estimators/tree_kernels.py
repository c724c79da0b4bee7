"""Growing trees with exact splits, and sending rows down them.

A column enters as each row's rank among its distinct values, so a node finds its splits by counting, not by comparing
numbers. Sums are whole numbers: they are exact in any order, so equal splits tie on every machine.

Indices are cast to unsigned where it matters, which spares Numba's check for negative ones.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numba.types import int32, int64, uint32, uint64

from careo.core.arrays import Array, Floats, Ints
from careo.models.estimators.compiled import compiled, inlined

LEAF = -1
"""In place of a node's column."""

# A row's `load` has its weight above these bits and a 1 within them, so one sum gives a side's weight and its rows.
ROW_BITS = 25
_ROW_MASK = (1 << ROW_BITS) - 1
# A node of up to 2**_FEW_BITS rows is sorted by comparing all pairs, which vector instructions do at once.
_FEW_BITS = 6
_FEW = 1 << _FEW_BITS
_LANES = 16
# Of equally good splits the first drawn is kept, which rounding must not undo.
_MORE_THAN_ROUNDING = 1 + 1e-12


@inlined
def _next_random(state: Any) -> Any:
    """The SplitMix64 generator (Steele, Lea and Flood, 2014): its next state, and a number from 0 to below 1."""
    state += uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return state, int64((bits ^ (bits >> uint64(31))) >> uint64(11)) * 2.0**-53


@inlined
def _draw_rows(state: Any, cumulative_weights: Floats, times: Ints) -> Any:
    """A bootstrap sample: how often each row is drawn. With weights, rows are drawn in proportion to them."""
    n_rows = len(times)
    for row in range(n_rows):
        times[row] = 0
    for _ in range(n_rows):
        state, chance = _next_random(state)
        low, high = int(chance * n_rows), 0
        if len(cumulative_weights):
            low, high = 0, n_rows - 1
            while low < high:
                middle = (low + high) // 2
                if cumulative_weights[middle] > chance * cumulative_weights[-1]:
                    high = middle
                else:
                    low = middle + 1
        times[uint32(low)] += 1
    return state


@intrinsic  # type: ignore[untyped-decorator]
def _count_larger(_: Any, keys: Any, first: Any, key: Any) -> Any:
    """How many of `keys[first : first + _LANES]` are larger. The compiler does not find this one comparison itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(32), _LANES)
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        loaded = builder.load(builder.bitcast(builder.gep(array.data, [arguments[1]]), lanes.as_pointer()), align=4)
        in_first_lane = builder.insert_element(lanes(None), arguments[2], ir.IntType(32)(0))
        in_all_lanes = builder.shuffle_vector(in_first_lane, lanes(None), lanes(None))
        larger = builder.bitcast(builder.icmp_signed(">", loaded, in_all_lanes), ir.IntType(_LANES))
        return builder.ctpop(builder.zext(larger, ir.IntType(64)))

    return types.int64(keys, types.int64, types.int32), generate


@inlined
def _sort_few(ranks: Array, column: Any, rows: Array, size: int, keys: Array, in_order: Ints) -> int:
    """Fills `in_order` with rank << 32 | position in the node, highest first. Returns how many are above rank 0.

    Those alone need be read, which spares most of the work on columns that are mostly zeros. A 0 follows them.
    """
    for i in range(_FEW):
        keys[i] = 0
    count = 0
    for i in range(size):
        rank = ranks[column, rows[i]]
        keys[i] = int32(rank << _FEW_BITS | i)
        count += rank > 0
    for i in range(size):
        key = keys[i]
        place = _count_larger(keys, 0, key)
        if size > _LANES:
            place += _count_larger(keys, _LANES, key)
        if size > 2 * _LANES:
            place += _count_larger(keys, 2 * _LANES, key) + _count_larger(keys, 3 * _LANES, key)
        in_order[uint32(place)] = int64(key >> _FEW_BITS) << 32 | key & (_FEW - 1)
    in_order[count] = 0
    return count


@inlined
def _sort_many(ranks: Array, column: Any, n_ranks: int, rows: Array, size: int, starts: Array, in_order: Ints) -> int:
    """The same by a radix sort, which goes to and fro between the two halves of `in_order`."""
    bits = 1
    while 1 << bits < n_ranks:
        bits += 1
    widest = 11 if size > 1000 else 8
    passes = (bits + widest - 1) // widest
    digit_bits = (bits + passes - 1) // passes
    mask, half = (1 << digit_bits) - 1, len(in_order) // 2
    source, count = half * (passes % 2), 0
    for i in range(size):
        rank = int64(ranks[column, rows[i]])
        in_order[uint64(source + count)] = rank << 32 | i
        count += rank > 0
    for shift in range(32, 32 + bits, digit_bits):
        for digit in range(mask + 1):
            starts[digit] = 0
        for i in range(count):
            starts[uint32(~in_order[uint64(source + i)] >> shift & mask)] += 1
        start = half - source
        for digit in range(mask + 1):
            start, starts[digit] = start + starts[digit], start
        for i in range(count):
            key = in_order[uint64(source + i)]
            place = uint32(~key >> shift & mask)
            in_order[starts[place]] = key
            starts[place] += 1
        source = half - source
    in_order[count] = 0
    return count


@inlined
def _gain(total: int, load: int, node: Any) -> tuple[float, float]:
    """The fall in the node's variance, from one side's sums, as a fraction: most need no division."""
    weight, mean, _ = node
    side = float(load >> ROW_BITS)
    deviation = total - mean * side
    return deviation * deviation, side * (weight - side)


@inlined
def _leaves_enough(load: int, size: int, node: Any) -> bool:
    return (node[2] <= load & _ROW_MASK) & (load & _ROW_MASK <= size - node[2])


@inlined
def _try_indicator(column: Any, bit: int, size: int, sums: Ints, node: Any, best: Floats) -> None:
    """Each `_try_` puts a better split into `best`: its gain, its column, and the highest rank on its left.

    `node` has the node's weight, its mean and the fewest rows for a leaf. Because `best` is an array, the rare
    improvement is compiled to a branch, and no step of a loop waits for the one before.
    """
    total, load = 0, 0
    for i in range(size):
        is_set = -(sums[2, i] >> bit & 1)
        total += sums[0, i] & is_set
        load += sums[1, i] & is_set
    top, bottom = _gain(total, load, node)
    if top > best[0] * bottom and _leaves_enough(load, size, node):
        best[0], best[1], best[2] = top / bottom * _MORE_THAN_ROUNDING, column, 0


@inlined
def _try_by_table(
    ranks: Array, column: Any, n_ranks: int, rows: Array, size: int, sums: Ints, table: Ints, node: Any, best: Floats
) -> None:
    """For a column with few ranks: rows are added up by rank, and nothing is sorted."""
    for i in range(size):
        cell = uint64(2 * ranks[column, rows[i]])
        table[cell] += sums[0, i]
        table[cell + uint64(1)] += sums[1, i]
    total, load = 0, 0
    for rank in range(n_ranks):
        cell = uint64(2 * rank)
        total += table[cell]
        load += table[cell + uint64(1)]
        table[cell] = table[cell + uint64(1)] = 0
        top, bottom = _gain(total, load, node)
        if top > best[0] * bottom and _leaves_enough(load, size, node):
            best[0], best[1], best[2] = top / bottom * _MORE_THAN_ROUNDING, column, rank


@inlined
def _try_for_numbers(column: Any, in_order: Ints, count: int, sums: Ints, node: Any, best: Floats) -> None:
    """The first `count` rows in order go to the right, one after another."""
    total, load, least = 0, 0, node[2]
    for place in range(count):
        key = in_order[place]
        total += sums[0, uint32(key)]
        load += sums[1, uint32(key)]
        top, bottom = _gain(total, load, node)
        if top > best[0] * bottom and key >> 32 != in_order[place + 1] >> 32 and place + 1 >= least:
            best[0], best[1], best[2] = top / bottom * _MORE_THAN_ROUNDING, column, in_order[place + 1] >> 32


@inlined
def _try_for_classes(
    column: Any, in_order: Ints, count: int, sums: Ints, by_class: Ints, squares: int, node: Any, best: Floats
) -> None:
    """By Gini's impurity. Each side's sum of squared class weights is updated, so more classes cost no more."""
    weight, _, least = node
    right_weight, right_squares, left_squares = 0, 0, squares
    for place in range(count):
        key = in_order[place]
        label, own = uint32(sums[0, uint32(key)]), sums[1, uint32(key)] >> ROW_BITS
        before_and_after = 2 * by_class[1, label] + own
        right_squares += own * before_and_after
        left_squares -= own * (2 * by_class[0, label] - before_and_after)
        by_class[1, label] += own
        right_weight += own
        top = right_squares * (weight - right_weight) + float(left_squares) * right_weight
        bottom = right_weight * (weight - right_weight)
        if top > best[0] * bottom and key >> 32 != in_order[place + 1] >> 32 and place + 1 >= least:
            best[0], best[1], best[2] = top / bottom * _MORE_THAN_ROUNDING, column, in_order[place + 1] >> 32
    if by_class.shape[1] < count:
        for other in range(by_class.shape[1]):
            by_class[1, other] = 0
    else:
        for place in range(count):
            by_class[1, uint32(sums[0, uint32(in_order[place])])] = 0


@inlined
def _gather(data: Any, in_bag: Array, start: int, size: int, rows: Array, sums: Ints) -> Any:
    """Copies a node's rows, and what each adds to a side.

    Returns their weight, total, lowest and highest target, and the bits of the indicators that vary among them.
    """
    whole_y, times, indicators, many_classes = data
    weight, total, lowest, highest, in_any, in_all = 0, 0, 1 << 62, 0, 0, -1
    for i in range(size):
        row = rows[i] = in_bag[uint64(start + i)]
        own, y, bits = times[row], whole_y[row], indicators[row]
        sums[0, i], sums[1, i], sums[2, i] = y if many_classes else own * y, own << ROW_BITS | 1, bits
        weight, total = weight + own, total + own * y
        lowest, highest = min(lowest, y), max(highest, y)
        in_any, in_all = in_any | bits, in_all & bits
    return weight, total, lowest, highest, in_any ^ in_all


@inlined
def _count_classes(size: int, sums: Ints, by_class: Ints) -> int:
    """Adds up the node's weight by class. Returns the sum of the squares."""
    squares = 0
    for i in range(size):
        label, own = uint32(sums[0, i]), sums[1, i] >> ROW_BITS
        squares += own * (2 * by_class[0, label] + own)
        by_class[0, label] += own
    return squares


@inlined
def _mean(y: Floats, times: Ints, rows: Array, size: int, weight: int) -> float:
    """Measured from one of its rows, so that a pure leaf's is exact."""
    total = 0.0
    for i in range(size):
        total += times[rows[i]] * (y[rows[i]] - y[rows[0]])
    return y[rows[0]] + total / weight


@inlined
def _part(ranks: Array, column: Any, cut: int, rows: Array, size: int, in_bag: Array, start: int) -> Any:
    """Puts the node's left rows first in the bag. Returns their number, and the ranks on either side of the cut."""
    n_left, n_right, below, above = 0, 0, 0, 1 << 32
    for i in range(size):
        row = rows[i]
        rank = int64(ranks[column, row])
        is_left = rank <= cut
        in_bag[uint64(start + n_left)] = rows[uint64(n_right)] = row
        n_left += is_left
        n_right += 1 - is_left
        below = max(below, rank * is_left)
        above = min(above, rank | int64(is_left) << 32)
    for i in range(n_right):
        in_bag[uint64(start + n_left + i)] = rows[i]
    return n_left, below, above


@compiled
def rank_sorted(columns: Floats, order: Ints, ranks: Array, distinct: Floats, n_distinct: Ints) -> None:
    """From each column's sorting order to its ranks, its distinct values and their number. NaNs count as one value."""
    for j in range(len(columns)):
        count, previous = 0, 0.0
        for row in order[j]:
            value = columns[j, row]
            count += (count == 0) | ((value != previous) & (previous == previous))
            ranks[j, row], distinct[j, count - 1], previous = count - 1, value, value
        n_distinct[j] = count


@compiled
def grow(ranked: Any, target: Any, limits: Any, seeds: Array, scratch: Any, grown: Any) -> tuple[int, int]:
    """Grows a tree for each seed into the arrays of `grown`. Returns how many nodes and class shares those now hold.

    `forest.Trees` describes `grown`, and `forest.grow_trees` the other arguments.
    """
    ranks, distinct, first_distinct, indicators, bit_of_column = ranked
    y, whole_y, n_classes, cumulative_weights, times = target
    bootstrap, max_features, max_depth, least = limits
    in_bag, rows, sums, keys, in_order, starts, table, by_class, columns, pending, best = scratch
    roots, links, values, labels, shares = grown
    n_columns, n_nodes, n_shares, many_classes = len(ranks), 0, 0, n_classes > 2

    for tree in range(len(seeds)):
        state = seeds[tree]
        if bootstrap:
            state = _draw_rows(state, cumulative_weights, times)
        size = 0
        for row in range(len(times)):
            in_bag[size] = row
            size += times[row] > 0
        for j in range(n_columns):
            columns[j] = j
        roots[tree] = n_nodes
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = n_nodes, 0, size, 0
        n_pending, n_nodes = 1, n_nodes + 1

        while n_pending:
            n_pending -= 1
            at, start = pending[n_pending, 0], pending[n_pending, 1]
            size, depth = pending[n_pending, 2], pending[n_pending, 3]

            by_row = whole_y, times, indicators, many_classes
            weight, total, lowest, highest, varying = _gather(by_row, in_bag, start, size, rows, sums)
            squares = _count_classes(size, sums, by_class) if many_classes else 0

            best[0] = -1
            if lowest < highest and size >= 2 * least and depth < max_depth:
                mean = total / weight
                node = float(weight), mean, least
                # No variance exceeds this product, and a split that parts two lone values gains all of it.
                perfect = weight if many_classes else (highest - mean) * (mean - lowest)
                for tried in range(n_columns):
                    # As in scikit-learn, more columns are drawn for as long as none allows a split.
                    if best[0] >= perfect or (best[0] >= 0 and tried >= max_features):
                        break
                    state, chance = _next_random(state)
                    drawn = uint32(tried + int(chance * (n_columns - tried)))
                    column = columns[drawn]
                    columns[drawn], columns[tried] = columns[tried], column
                    n_ranks, bit = first_distinct[column + 1] - first_distinct[column], bit_of_column[column]
                    if n_ranks < 2 or (bit >= 0 and not varying >> bit & 1):
                        continue
                    if bit >= 0 and not many_classes:
                        _try_indicator(column, bit, size, sums, node, best)
                        continue
                    if n_ranks <= size and not many_classes:
                        _try_by_table(ranks, column, n_ranks, rows, size, sums, table, node, best)
                        continue
                    if size <= _FEW:
                        count = _sort_few(ranks, column, rows, size, keys, in_order)
                    else:
                        count = _sort_many(ranks, column, n_ranks, rows, size, starts, in_order)
                    count = min(count, size - least)
                    if many_classes:
                        _try_for_classes(column, in_order, count, sums, by_class, squares, node, best)
                    else:
                        _try_for_numbers(column, in_order, count, sums, node, best)

            is_leaf = best[0] < 0
            if is_leaf:
                is_pure = size == 1 or (n_classes > 0 and lowest == highest)
                links[at, 0], links[at, 1] = LEAF, n_shares
                values[at] = y[rows[0]] if is_pure else _mean(y, times, rows, size, weight)
            if many_classes:
                for i in range(size):
                    label = uint32(sums[0, i])
                    if is_leaf and by_class[0, label]:
                        labels[n_shares], shares[n_shares] = label, by_class[0, label] / weight
                        n_shares += 1
                        values[at] = n_shares
                    by_class[0, label] = 0
            if is_leaf:
                continue

            best_column, cut = uint32(best[1]), int(best[2])
            n_left, below, above = _part(ranks, best_column, cut, rows, size, in_bag, start)
            low, high = distinct[first_distinct[best_column] + below], distinct[first_distinct[best_column] + above]
            midpoint = low / 2 + high / 2
            # Missing values rank last, and go right since no comparison holds for them.
            values[at] = midpoint if low <= midpoint < high else low if high == high else np.inf
            links[at, 0], links[at, 1] = best_column, n_nodes
            for side in range(2):
                pending[n_pending, 0], pending[n_pending, 1] = n_nodes + side, start + side * n_left
                pending[n_pending, 2], pending[n_pending, 3] = size - n_left if side else n_left, depth + 1
                n_pending += 1
            n_nodes += 2
    return n_nodes, n_shares


@compiled
def add_leaves(columns: Floats, trees: Any, walking: Array, totals: Floats) -> None:
    """Adds to each row's `totals` what every tree's leaf says of it. `walking` is scratch space, 3 by rows.

    All rows take one step before any takes the next, so the processor need not wait for one row's chain of nodes.
    """
    roots, links, values, labels, shares = trees
    n_rows, many_classes = totals.shape[0], totals.shape[1] > 1
    for root in roots:
        for row in range(n_rows):
            walking[0, row], walking[1, row], walking[2, row] = row, root, root
        n_walking = 0 if links[root, 0] == LEAF else n_rows
        while n_walking:
            kept = uint64(0)
            for i in range(n_walking):
                row, at = walking[0, i], walking[1, i]
                goes_left = columns[uint32(links[at, 0]), row] <= values[at]
                at = uint32(links[at, 1] + 1 - goes_left)
                walking[0, kept], walking[1, kept], walking[2, row] = row, at, at
                kept += uint64(links[at, 0] != LEAF)
            n_walking = int64(kept)
        for row in range(n_rows):
            at = walking[2, row]
            if many_classes:
                for share in range(links[at, 1], int(values[at])):
                    totals[row, labels[share]] += shares[share]
            else:
                totals[row, 0] += values[at]
