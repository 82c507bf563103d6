"""Poisson's equation by linear finite elements, on a distorted mesh of triangles.

This is an ordinary SciPy program but for its three imports, which were:

    import numpy as np
    import scipy.sparse as sp
    import scipy.sparse.linalg as spla
"""

from typing import Any

import anywarp as np
import anywarp.sparse as sp
import anywarp.sparse.linalg as spla


def make_mesh(n: int) -> tuple[Any, Any, Any]:
    """Return the points of the unit square, the corners of the triangles, and the points on the boundary."""
    x, y = np.meshgrid(np.linspace(0, 1, n + 1), np.linspace(0, 1, n + 1))
    bulge = 0.05 * np.sin(2 * np.pi * x) * np.sin(2 * np.pi * y)
    points = np.column_stack([(x + bulge).ravel(), (y + bulge).ravel()])
    number = np.arange((n + 1) ** 2).reshape(n + 1, n + 1)
    a, b, c, d = number[:-1, :-1].ravel(), number[:-1, 1:].ravel(), number[1:, 1:].ravel(), number[1:, :-1].ravel()
    triangles = np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    return points, triangles, np.union1d(number[[0, -1]], number[:, [0, -1]])


def assemble(points: Any, triangles: Any) -> tuple[Any, Any]:
    """Return the stiffness and mass matrices."""
    corners = points[triangles]
    edges = np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)
    areas = 0.5 * np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])[:, None, None]
    stiffness = np.einsum("eik,ejk->eij", edges, edges) / (4 * areas)
    mass = areas * (np.ones((3, 3)) + np.eye(3)) / 12
    places = (np.repeat(triangles, 3, axis=1).ravel(), np.tile(triangles, 3).ravel())
    return sp.coo_matrix((stiffness.ravel(), places)).tocsr(), sp.coo_matrix((mass.ravel(), places)).tocsr()


def main() -> None:
    """Solve a problem whose answer is known, on finer and finer meshes."""
    for n in (16, 32, 64):
        points, triangles, fixed = make_mesh(n)
        stiffness, mass = assemble(points, triangles)
        exact = np.sin(np.pi * points[:, 0]) * np.sin(np.pi * points[:, 1]) + points[:, 0]
        free = np.setdiff1d(np.arange(len(points)), fixed)
        load = mass @ (2 * np.pi**2 * (exact - points[:, 0])) - stiffness[:, fixed] @ exact[fixed]
        matrix = stiffness[np.ix_(free, free)]

        u = exact.copy()
        u[free], info = spla.cg(matrix, load[free], rtol=1e-10, M=sp.diags(1 / matrix.diagonal()))
        agrees = np.allclose(u[free], spla.spsolve(matrix, load[free]))
        error = float(np.sqrt((u - exact) @ (mass @ (u - exact))))
        print(f"{len(triangles):5} triangles: info {info}, error {error:.4e}, the direct solve agrees: {agrees}")


if __name__ == "__main__":
    main()
