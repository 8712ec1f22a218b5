"""Write the three example parts as STL files beside this script. Lengths are millimetres."""

from pathlib import Path

import trimesh
from manifold3d import CrossSection, Manifold

SEGMENTS = 96


def drill(diameter, x=0.0, y=0.0):
    return Manifold.cylinder(200, diameter / 2, diameter / 2, SEGMENTS, True).translate((x, y, 0))


def bracket(holes=(11, 29)):
    """Concave: an angle with screw holes in its foot."""
    body = Manifold.cube((60, 40, 10)) + Manifold.cube((10, 40, 38))
    for y in holes:
        body -= drill(8, 44, y)
    return body


def bushing():
    """A flanged sleeve with a bore."""
    section = [(8, 0), (25, 0), (25, 12), (17, 12), (17, 36), (8, 36)]
    return Manifold.revolve(CrossSection([section]), SEGMENTS)


def clamp():
    """A block with a chamfer along one edge and another across a corner."""
    plan = Manifold.extrude(CrossSection([[(0, 0), (58, 0), (58, 26), (48, 36), (0, 36)]]), 26)
    return plan.trim_by_plane((0, 1, -1), -20 / 2**0.5)


def save(body, path):
    mesh = body.to_mesh64()
    trimesh.Trimesh(mesh.vert_properties[:, :3], mesh.tri_verts).export(path)


if __name__ == "__main__":
    for design in bracket, bushing, clamp:
        save(design(), Path(__file__).with_name(f"{design.__name__}.stl"))
