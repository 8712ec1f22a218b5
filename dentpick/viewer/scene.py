"""The 3D part of the page, in the world frame."""

from collections.abc import Sequence

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from dentpick.cell.arrays import Array
from dentpick.cell.config import Cell
from dentpick.cell.scan import Scan
from dentpick.cell.transforms import Y, Z, apply, rigid
from dentpick.objects.mesh import Mesh
from dentpick.perception.picture import grasp_outline, point_colors
from dentpick.perception.robust import some
from dentpick.policies.planning import Plan
from dentpick.policies.workspace import Workspace
from dentpick.sim.stage import Prop, furniture

MOST_POINTS, CANDIDATES = 400_000, 12
BEST, OTHERS = (0, 170, 255), (150, 110, 220)
TABLE_DROP = 0.002  # or it would flicker through the marks and points that lie on it


class Scene:
    def __init__(self, api: viser.SceneApi) -> None:
        self._api, self._props = api, list[tuple[Mesh, viser.MeshHandle]]()
        self._findings, self._furniture = api.add_frame("/findings", show_axes=False), False
        api.set_up_direction("+z")
        api.configure_environment_map(None)
        api.add_light_ambient("/ambient", intensity=1.2)

    def furnish(self, cell: Cell | None) -> None:
        """With None, for a scan whose place in the cell is unknown."""
        self._api.add_frame("/furniture", show_axes=False, visible=cell is not None)
        if cell and not self._furniture:
            self._furniture = True
            table, *others = furniture(cell)
            for number, prop in enumerate([table._replace(pose=rigid(position=-TABLE_DROP * Z)), *others]):
                self._added(f"/furniture/{number}", prop)

    def move(self, props: Sequence[Prop]) -> None:
        if [id(prop.mesh) for prop in props] != [id(mesh) for mesh, _ in self._props]:
            for _, handle in self._props:
                handle.remove()
            self._props = [(prop.mesh, self._added(f"/props/{i}", prop)) for i, prop in enumerate(props)]
        for prop, (_, handle) in zip(props, self._props, strict=True):
            handle.position, handle.wxyz = prop.pose[:3, 3], _wxyz(prop.pose)

    def clear_findings(self) -> None:
        self._findings.remove()
        self._findings = self._api.add_frame("/findings", show_axes=False)

    def show_scan(self, scan: Scan, T_world_scan: Array, colors: Array | None) -> None:
        shown = some(np.flatnonzero(np.isfinite(scan.points[:, 2])), MOST_POINTS)
        points = apply(T_world_scan, scan.points[shown])
        self._api.add_point_cloud(
            "/findings/scan",
            points.astype(np.float32),
            (170, 175, 180) if colors is None else colors[shown].astype(np.uint8),
            point_size=float(np.ptp(np.percentile(points[:, 0], [1, 99]))) / len(points) ** 0.5,
            precision="float32",
        )

    def show_findings(self, workspace: Workspace, plan: Plan | None) -> None:
        self.show_scan(workspace.inspection.scan, workspace.T_world_scan, point_colors(workspace.inspection))
        for part in workspace.parts:
            in_front = part.center * (1, 1, 0) - 0.6 * part.size.max() * Y
            self._api.add_label(
                f"/findings/{part.id}", f"{part.id} {part.verdict}", position=in_front, anchor="top-center"
            )
        grasps = plan.choices[0].grasps[:CANDIDATES] if plan and plan.choices else []
        for name, own, color, width in ("others", grasps[1:], OTHERS, 1.5), ("best", grasps[:1], BEST, 5.0):
            lines = [line for grasp in own for line in grasp_outline(grasp.pose, grasp.width)]
            if segments := [line[i : i + 2] for line in lines for i in range(len(line) - 1)]:
                self._api.add_line_segments(
                    f"/findings/{name}", np.array(segments), color, thickness=width, thickness_units="screen"
                )

    def _added(self, name: str, prop: Prop) -> viser.MeshHandle:
        return self._api.add_mesh_simple(
            name,
            prop.mesh.vertices,
            prop.mesh.faces,
            color=np.array(prop.color, np.uint8),
            flat_shading=True,
            cast_shadow=False,
            receive_shadow=False,
            position=prop.pose[:3, 3],
            wxyz=_wxyz(prop.pose),
        )


def _wxyz(pose: Array) -> Array:
    return np.asarray(Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True))
