"""A Ray head on loopback. Each line of input adds a second node, or kills it; the answer is the address."""

import sys

from ray.cluster_utils import Cluster

NODE = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}

cluster = Cluster(True, head_node_args=NODE | {"include_dashboard": False})
for line in sys.stdin:
    if line == "add\n":
        node = cluster.add_node(**NODE)
    elif line == "kill\n":
        cluster.remove_node(node, allow_graceful=False)
    print(cluster.address, flush=True)
cluster.shutdown()
