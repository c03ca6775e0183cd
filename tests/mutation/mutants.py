"""Makes every small change of a module that a test should notice."""

import ast
import copy
from dataclasses import dataclass

_COMPARISONS = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}


@dataclass(frozen=True)
class Mutant:
    line: int
    name: str
    """Says what changed, and stays the same when other lines move."""
    tree: ast.Module


def mutants(source):
    tree = ast.parse(source)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    inside = {}
    for function in functions:
        for statement in function.body:
            inside |= dict.fromkeys(map(id, ast.walk(statement)), function.name)
    for place, node in enumerate(ast.walk(tree)):
        if id(node) in inside:
            for change, new in _changes(node):
                mutated = copy.deepcopy(tree)
                target = list(ast.walk(mutated))[place]
                _Swap(target, copy.deepcopy(new)).visit(mutated)
                name = f"{inside[id(node)]}: {change}"
                yield Mutant(node.lineno, name, ast.fix_missing_locations(mutated))


def _changes(node):
    match node:
        case ast.If(test=test) | ast.IfExp(test=test):
            for value in (True, False):
                # The test still runs, because it may bind a name.
                fixed = ast.Subscript(
                    ast.Tuple([test, ast.Constant(value)], ast.Load()), ast.Constant(1), ast.Load()
                )
                yield f"{value} for {_short(test)}", _with(node, test=fixed)
        case ast.BoolOp(values=values):
            for dropped in values:
                rest = [value for value in values if value is not dropped]
                new = _with(node, values=rest) if len(rest) > 1 else rest[0]
                yield f"no {_short(dropped)}", new
        case ast.Compare(ops=[op]):
            new = _with(node, ops=[_COMPARISONS[type(op)]()])
            yield f"{_short(new)} for {_short(node)}", new
        case ast.UnaryOp(op=ast.Not()):
            yield f"the opposite of {_short(node)}", node.operand
        case ast.Expr(value=ast.Call() as call) if not _short(call).startswith("log."):
            yield f"no {_short(node)}", ast.Pass()
        case ast.Call(func=ast.Name(id="replace"), keywords=keywords):
            for dropped in keywords:
                rest = [keyword for keyword in keywords if keyword is not dropped]
                yield f"no {_short(dropped)}", _with(node, keywords=rest)
        case ast.Tuple(elts=members, ctx=ast.Load()) if _short(node).startswith("(Case."):
            for dropped in members:
                rest = [member for member in members if member is not dropped]
                yield f"no {_short(dropped)} in {_short(node)}", _with(node, elts=rest)


def _with(node, **fields):
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def _short(node):
    return ast.unparse(node)[:70]


class _Swap(ast.NodeTransformer):
    def __init__(self, old, new):
        self._old, self._new = old, new

    def visit(self, node):
        return self._new if node is self._old else self.generic_visit(node)
