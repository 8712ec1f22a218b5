"""Lighting a scene and taking its pictures."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.datasets.looks import Finish, Look
from dentpick.datasets.record import View
from dentpick.datasets.shading import face_shades, finish_table
from dentpick.datasets.viewpoints import Viewpoint
from dentpick.objects.mesh import Mesh
from dentpick.objects.workpiece import Workpiece
from dentpick.sim.camera import lens_of, sensor_model
from dentpick.sim.raster import Frame
from dentpick.sim.sensor import Sensor
from dentpick.sim.stage import Prop, Stage, furniture
from dentpick.sim.sweep import SweptSensor

Body = tuple[Mesh, Array, Finish]


class Studio:
    """One viewpoint, with the furniture set up under one look."""

    def __init__(self, cell: Cell, viewpoint: Viewpoint, look: Look, is_bare: bool = False) -> None:
        """`is_bare` leaves only the table."""
        self._cell, self._viewpoint, self._look = cell, viewpoint, look
        table, *others = _furniture(cell.model_dump_json(include={"places", "fixtures"}))
        props = [table._replace(color=look.table_color), *([] if is_bare else others)]
        self._fixed = [
            (mesh, pose, Finish(*np.array([color, color], float))) for mesh, pose, color, _ in props
        ]
        self.stage = Stage(cell, *viewpoint, [self._lit(body, 0) for body in self._fixed])

    def shoot(
        self,
        name: str,
        workpieces: list[Workpiece],
        finishes: list[Finish],
        renderer: str,
        rng: np.random.Generator,
    ) -> View:
        bodies = [(w.mesh, w.solid.pose, finish) for w, finish in zip(workpieces, finishes, strict=True)]
        frame = self.stage.render(self._lit(body, number) for number, body in enumerate(bodies, 1))
        casters = [(mesh, pose) for mesh, pose, _ in bodies]
        if renderer == "pbr":
            from dentpick.datasets.pbr import render_colors

            frame.rgba[:], casters = render_colors(self._fixed + bodies, self._look, *self._viewpoint), []
        finish_table(frame, self._viewpoint.T_world_camera, self._look, casters)
        return View(name, workpieces, self._viewpoint.T_world_camera, frame, *self._measure(frame, rng))

    def _lit(self, body: Body, instance: int) -> Prop:
        eye = self._viewpoint.T_world_camera[:3, 3]
        return Prop(body[0], body[1], face_shades(*body, self._look, eye), instance)

    def _measure(self, frame: Frame, rng: np.random.Generator) -> tuple[Array, Array, float]:
        """Depth, colour, and the noise that this sensor was given."""
        noise = 0.0
        if model := sensor_model(self._cell.camera):
            # A model's warp spans its picture. A narrower picture is a window on it, and takes less.
            lens, own = frame.intrinsics, lens_of(self._cell.camera)
            window = min(1.0, lens.width / lens.fx / (own.width / own.fx))
            noise = model.noise * rng.uniform(*self._cell.dataset.noise)
            model = replace(model, noise=noise, warp=model.warp * window)
        if self._cell.camera.sensor != "vizum":
            return *Sensor(model, rng).measure(frame), noise
        # Each point of a sweep lies on the ray of a pixel, so a sparse image loses nothing.
        points, depth = SweptSensor(model, rng).scan(frame).points, np.full_like(frame.depth, np.nan)
        columns, rows = frame.intrinsics.project(points).round().astype(int).T
        depth[rows, columns] = points[:, 2]
        return depth, frame.rgb, noise


@lru_cache(maxsize=1)
def _furniture(cell_json: str) -> list[Prop]:
    return furniture(Cell.model_validate_json(cell_json))
