import pytest
import yaml

from goesred import VERSION
from goesred.limits import MAX_MEMORY_BYTES
from tests.support.deploy import VENV_BIN, run_command
from tests.support.tools import require_program

IMAGE = "image.repository=registry.example.com/goesred"
POSTGRES = "credentialsSecret=app,databaseSecret=database,servers=2,workers=3"
OPTIONAL_VALUES = (
    "ingress.host=goesred.example.com,ingress.tlsSecret=tls,env[0].name=A,env[0].value=b,storage.className=fast,"
    "metricsSecret=metrics,caConfigMap=private-ca"
)
FOUR_PROCESSES = "env[0].name=GOESRED_ANALYSIS_PROCESSES,env[0].value=4"


def render_chart(*values, expected_status=0):
    flags = (f"--set={value}" for value in values)
    return run_command(
        require_program("helm"), "template", "goesred", "deploy/helm", *flags, expected_status=expected_status
    )


def render_specs(*values):
    documents = filter(None, yaml.safe_load_all(render_chart(IMAGE, *values)))
    return {(document["kind"], document["metadata"]["name"]): document["spec"] for document in documents}


def render_server_pod(*values):
    return render_specs(*values)["Deployment", "goesred-server"]["template"]["spec"]


def test_chart_renders_valid_manifests(tmp_path):
    run_command(require_program("helm"), "lint", "--strict", "deploy/helm", f"--set={IMAGE}")
    manifests = (render_chart(IMAGE, *values) for values in ([], [OPTIONAL_VALUES], [POSTGRES]))
    (tmp_path / "all.yaml").write_text("".join(manifests))
    assert run_command(VENV_BIN / "kubernetes-validate", "--strict", tmp_path / "all.yaml").count("passed") == 10


def test_default_is_one_pod_with_a_volume_and_only_the_webhook_exposed():
    specs = render_specs(OPTIONAL_VALUES)
    server = specs["Deployment", "goesred-server"]
    assert (server["replicas"], server["strategy"]["type"]) == (1, "Recreate")
    assert server["template"]["spec"]["containers"][0]["image"].endswith(f":{VERSION}")
    assert ("PersistentVolumeClaim", "goesred") in specs
    assert [path["path"] for path in specs["Ingress", "goesred"]["rules"][0]["http"]["paths"]] == ["/webhook"]


def test_workers_get_the_secrets_and_no_webhooks():
    specs = render_specs(POSTGRES, "metricsSecret=metrics")
    pod = specs["Deployment", "goesred-worker"]["template"]
    (container,) = pod["spec"]["containers"]
    assert (container["args"][0], container["readinessProbe"]["httpGet"]["path"]) == ("worker", "/readyz")
    assert [source["secretRef"]["name"] for source in container["envFrom"]] == ["app", "database", "metrics"]
    assert not specs["Service", "goesred"]["selector"].items() <= pod["metadata"]["labels"].items()


def test_private_ca_is_mounted_at_ssl_cert_file():
    pod = render_server_pod("caConfigMap=private-ca")
    (container,) = pod["containers"]
    (mount,) = (mount for mount in container["volumeMounts"] if mount["name"] == "ca")
    assert {"name": "SSL_CERT_FILE", "value": f"{mount['mountPath']}/ca.crt"} in container["env"]
    assert {"name": "ca", "configMap": {"name": "private-ca"}} in pod["volumes"]


@pytest.mark.parametrize(
    ("values", "expected_counts"),
    [
        ([], [3]),
        (["resources.limits.memory=5Gi"], [2]),
        (["resources.limits.memory=7G"], [2]),
        (["resources.limits.memory=9.5Gi"], [4]),
        (["resources.limits.memory=11264Mi"], [5]),
        (["resources.limits.memory=68719476736"], [6]),
        (["resources.limits.memory=13Gi", FOUR_PROCESSES], [4]),
        (["resources.limits=null"], []),
        (["resources=null"], []),
    ],
)
def test_analysis_process_count_fits_the_memory_limit(values, expected_counts):
    assert MAX_MEMORY_BYTES == 2 << 30, "update _memory.tpl and the machine size in docs/install.md"
    variables = render_server_pod(*values)["containers"][0]["env"]
    counts = [int(variable["value"]) for variable in variables if variable["name"] == "GOESRED_ANALYSIS_PROCESSES"]
    assert counts == expected_counts


@pytest.mark.parametrize(
    ("values", "expected_message"),
    [
        ([], "Set image.repository"),
        ([IMAGE, "workers=1"], "set databaseSecret"),
        ([IMAGE, "databaseSecret=a"], "set credentialsSecret"),
        ([IMAGE, "resources.limits.memory=4Gi"], "set resources.limits.memory to 5Gi"),
        ([IMAGE, FOUR_PROCESSES], "set resources.limits.memory to 9Gi"),
    ],
)
def test_values_that_would_lose_jobs_or_credentials_are_rejected(values, expected_message):
    assert expected_message in render_chart(*values, expected_status=1)
