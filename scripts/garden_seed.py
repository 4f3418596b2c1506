"""Fills the server that garden-up started. The same count always gives the same Shoots.

Usage: GARDEN_TOKEN=... garden_seed.py PORT CA_FILE COUNT
"""

import http.client
import json
import os
import random
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor

PROJECTS = 20
WHEN = "2025-01-15T08:30:00Z"
CLOUDS = [
    ("aws", "eu-west-1", "m5.large"),
    ("gcp", "europe-west1", "n2-standard-4"),
    ("azure", "westeurope", "Standard_D4s_v5"),
    ("openstack", "eu-de-1", "g_c4_m16"),
]
CONDITIONS = ["APIServerAvailable", "ControlPlaneHealthy", "EveryNodeReady", "SystemComponentsHealthy"]
DESCRIPTIONS = {
    "healthy": "Shoot cluster has been successfully reconciled.",
    "progressing": "Waiting until shoot worker nodes have been reconciled",
    "unhealthy": "Infrastructure reconciliation failed: quota exceeded",
}


def shoot(number: int, project: str) -> dict[str, object]:
    dice, name = random.Random(number), f"shoot-{number:05}"
    cloud, region, machine = dice.choice(CLOUDS)
    [state] = dice.choices(["Succeeded", "Processing", "Error", "Failed"], [85, 8, 5, 2])
    asleep, seed = dice.random() < 0.15, f"{cloud}-{dice.randint(1, 5)}"
    health = {"Succeeded": "healthy", "Processing": "progressing"}.get(state, "unhealthy")
    status: dict[str, object] = {
        "hibernated": asleep,
        "seedName": seed,
        "observedGeneration": 1,
        "technicalID": f"shoot--{project}--{name}",
        "gardener": {"name": "gardenlet", "version": "v1.110.0"},
        "lastOperation": {
            "type": "Reconcile",
            "state": state,
            "description": DESCRIPTIONS[health],
            "progress": 100 if state == "Succeeded" else dice.randint(5, 95),
            "lastUpdateTime": WHEN,
        },
        "conditions": [
            {
                "type": kind,
                "status": str(health != "unhealthy"),
                "reason": "HealthCheck",
                "message": f"{kind}: {health}",
                "lastTransitionTime": WHEN,
                "lastUpdateTime": WHEN,
            }
            for kind in CONDITIONS
        ],
    }
    if health == "unhealthy":
        status["lastErrors"] = [{"description": DESCRIPTIONS[health], "codes": ["ERR_INFRA_QUOTA_EXCEEDED"]}]
    return {
        "apiVersion": "core.gardener.cloud/v1beta1",
        "kind": "Shoot",
        "status": status,
        "metadata": {
            "name": name,
            "finalizers": ["gardener"],
            "labels": {"shoot.gardener.cloud/status": health},
            "annotations": {"gardener.cloud/created-by": f"pipeline-{dice.randint(1, 50)}@example.com"},
        },
        "spec": {
            "cloudProfileName": cloud,
            "region": region,
            "seedName": seed,
            "secretBindingName": cloud,
            "purpose": dice.choice(["evaluation", "development", "testing", "production"]),
            "kubernetes": {"version": dice.choice(["1.31.9", "1.32.5", "1.33.2"])},
            "hibernation": {"enabled": asleep},
            "dns": {"domain": f"{name}.{project}.example.com"},
            "networking": {
                "type": "calico",
                "nodes": "10.250.0.0/16",
                "pods": "100.96.0.0/11",
                "services": "100.64.0.0/13",
            },
            "maintenance": {
                "autoUpdate": {"kubernetesVersion": True},
                "timeWindow": {"begin": "220000+0000", "end": "230000+0000"},
            },
            "provider": {
                "type": cloud,
                "workers": [
                    {
                        "name": f"pool-{pool}",
                        "minimum": 1,
                        "maximum": dice.randint(2, 20),
                        "volume": {"size": "50Gi"},
                        "machine": {"type": machine, "image": {"name": "gardenlinux", "version": "1592.9.0"}},
                    }
                    for pool in range(dice.randint(1, 3))
                ],
            },
        },
    }


def fill(index: int, port: int, ca_file: str, count: int) -> None:
    context = ssl.create_default_context(cafile=ca_file)
    connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=60, context=context)
    headers = {"Authorization": f"Bearer {os.environ['GARDEN_TOKEN']}", "Content-Type": "application/json"}

    def post(path: str, body: object) -> None:
        connection.request("POST", path, json.dumps(body).encode(), headers)
        reply = connection.getresponse()
        text = reply.read().decode()
        if reply.status != 201:
            sys.exit(f"garden-up: POST {path}: {reply.status} {text}")

    project = f"project-{index:02}"
    labels = {"gardener.cloud/role": "project", "project.gardener.cloud/name": project}
    post("/api/v1/namespaces", {"metadata": {"name": f"garden-{project}", "labels": labels}})
    for number in range(index, count, PROJECTS):
        post(f"/apis/core.gardener.cloud/v1beta1/namespaces/garden-{project}/shoots", shoot(number, project))


def main() -> None:
    port, ca_file, count = sys.argv[1:]
    with ThreadPoolExecutor(PROJECTS) as pool:
        list(pool.map(lambda index: fill(index, int(port), ca_file, int(count)), range(PROJECTS)))


if __name__ == "__main__":
    main()
