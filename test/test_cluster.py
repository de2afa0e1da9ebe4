"""Growing trees through a real nats-server, on loopback."""

import asyncio
import json
import re
import signal
import socket
import subprocess
import urllib.request

import nats
import pytest
from nats_identities import Identity, server_config
from nodes import CHECKOUT, Nodes, configs
from rcl_interfaces.srv import GetParameters
from rig import inspect, visuomotor, wait_for

SECRET = "hunter2"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, folder, nodes, *server_options):
        self.folder, self.nodes, self.port, self.monitor = folder, nodes, free_port(), free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        ports = ["-a", "127.0.0.1", "-p", str(self.port), "-m", str(self.monitor)]
        self.server = nodes.run("nats-server", "-js", "-sd", str(folder / "nats"), *ports, *map(str, server_options))
        wait_for(lambda: "Server is ready" in self.log())

    def log(self):
        return (self.folder / "cluster.log").read_text()

    def worker(self, *options):
        ready = self.log().count("working for")
        worker = self.nodes.run("visuomotor", "worker", "--threads", "1", *(options or ["--cluster", self.url]))
        wait_for(lambda: self.log().count("working for") > ready)
        return worker

    def streams(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.monitor}/jsz?accounts=1&consumers=1") as page:
            return json.load(page)["account_details"][0]["stream_detail"]

    def consumer(self):
        queue = next(stream for stream in self.streams() if stream["name"] == "VISUOMOTOR_TASKS")
        return queue.get("consumer_detail", [{}])[0]

    def is_clean(self):
        return [(stream["name"], stream["state"]["messages"]) for stream in self.streams()] == [("VISUOMOTOR_TASKS", 0)]

    def train(self, run, *options):
        command = ["visuomotor", "train", run, "--cluster", self.url, "--set", "cluster.patience=2", *options]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.fixture
def nodes(tmp_path):
    with (tmp_path / "cluster.log").open("ab") as log, Nodes(log=log) as nodes:
        yield nodes


@pytest.fixture
def run(tmp_path):
    """A walk past the photographs, with a reward at the last."""
    photos = sorted((CHECKOUT / "worlds" / "photos").glob("*.jpg"))
    rows = ["image,action,reward,next_image,terminated"]
    for place, photo in enumerate(photos[:-1]):
        last = place == len(photos) - 2
        rows += [f"{photo},forward,{10 if last else -1},{photos[place + 1]},{last}", f"{photo},left,-1,{photo},false"]
    (tmp_path / "walk.csv").write_text("\n".join(rows))
    visuomotor("import", tmp_path / "walk.csv", tmp_path / "run", "--set", "algorithm=vapi", "--set", "vapi.trees=2")
    return tmp_path / "run"


def policy(run):
    return (run / "policy.bin").read_bytes()


def outcome(training):
    return training.communicate(timeout=120)[0], training.returncode


@pytest.mark.parametrize("algorithm", ["vapi", "hybrid"])
def test_two_workers_give_the_local_policy_though_one_is_killed_holding_a_task(tmp_path, nodes, run, algorithm):
    visuomotor("train", run, "--algorithm", algorithm)
    local, cluster = policy(run), Cluster(tmp_path, nodes)
    cluster.worker()
    doomed = cluster.worker()
    for killing in (False, True):
        (run / "policy.bin").unlink()
        if killing:
            wait_for(lambda: cluster.consumer()["num_waiting"] == 2)
            doomed.send_signal(signal.SIGSTOP)
        training = cluster.train(run)
        if killing:
            wait_for(lambda: (state := cluster.consumer())["num_ack_pending"] and not state["num_pending"])
            doomed.kill()
        assert outcome(training)[1] == 0
        assert policy(run) == local
        assert cluster.is_clean()
    delivered = cluster.consumer()["delivered"]
    assert delivered["consumer_seq"] > delivered["stream_seq"], "no task was given out twice"


def test_with_no_worker_or_no_server_training_fails_clearly_and_can_be_run_again(tmp_path, nodes, run):
    cluster = Cluster(tmp_path, nodes)
    said, code = outcome(cluster.train(run))
    assert (code, "no worker answers" in said, cluster.is_clean()) == (1, True, True)
    cluster.worker()
    assert outcome(cluster.train(run))[1] == 0
    trained = policy(run)
    nodes.stop(cluster.server)
    said, code = outcome(cluster.train(run))
    assert (code, "could not connect" in said, policy(run)) == (1, True, trained)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("version", 'worker of version "0.0.0"'), ("shard", "is damaged"), ("tree", "damaged trees")],
)
def test_a_damaged_shard_or_tree_or_another_version_is_refused(tmp_path, nodes, run, fault, message):
    cluster = Cluster(tmp_path, nodes)
    nodes.stop(cluster.worker())
    version = "0.0.0" if fault == "version" else re.search(r"as version (\S+)", cluster.log())[1]

    async def faulty_worker():
        client = await nats.connect(cluster.url, allow_reconnect=False)
        store, spoiled = client.jetstream(), []

        async def answer(call):
            await call.respond(version.encode())

        async def spoil(queued):
            task = json.loads(queued.data)
            bucket = await store.object_store(task["bucket"])
            if fault == "tree":
                stored = await bucket.put(f"{task['number']}.1.{'0' * 64}", b"not a tree")
                await client.publish(f"visuomotor.answers.{task['bucket']}", stored.name.encode())
            elif not spoiled:
                spoiled.append(max(await bucket.list(), key=lambda found: found.size).name)
                await bucket.put(spoiled[0], b"not a shard")
                await asyncio.to_thread(cluster.worker)

        await client.subscribe("visuomotor.workers", cb=answer)
        await client.subscribe("visuomotor.tasks.*", cb=spoil)
        result = await asyncio.to_thread(outcome, cluster.train(run))
        await client.close()
        return result

    said, code = asyncio.run(faulty_worker())
    assert (code, message in said) == (1, True), said
    assert inspect(run)["policy"] is None


def test_tls_and_a_password_work_and_the_password_is_never_shown(tmp_path, nodes, run):
    def certify(name, *options):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem", "-subj", f"/CN={name}"]
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *options], check=True)
        return str(tmp_path / f"{name}.pem"), str(tmp_path / f"{name}.key")

    authority, authority_key = certify("authority")
    leaf = ["-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"]
    certificate, key = certify("leaf", "-CA", authority, "-CAkey", authority_key, *leaf)
    tls = ["--tlsverify", "--tlscacert", authority, "--tlscert", certificate, "--tlskey", key]
    cluster = Cluster(tmp_path, nodes, "--user", "lab", "--pass", f"{SECRET}/", *tls)
    trust = ["--ca-certificate", authority, "--certificate", certificate, "--key", key]

    cluster.url = f"tls://lab:{SECRET}x@127.0.0.1:{cluster.port}"
    refused, code = outcome(cluster.train(run, *trust))
    assert (code, "authorization" in refused.lower()) == (1, True), refused
    cluster.url = f"tls://lab:{SECRET}%2F@127.0.0.1:{cluster.port}"
    cluster.worker("--cluster", cluster.url, *trust)
    untrusted, code = outcome(cluster.train(run))
    assert code == 1
    said, code = outcome(cluster.train(run, *trust, "--set", f"cluster.url={cluster.url}"))
    assert code == 0, said
    visuomotor("report", run)
    assert SECRET not in refused + untrusted + said + cluster.log()
    assert not any(SECRET.encode() in file.read_bytes() for file in run.rglob("*.*"))


def test_a_credentials_file_admits_its_user_alone_and_its_seed_is_never_shown(tmp_path, nodes, run):
    lab, elsewhere = (Identity(tmp_path, name, "account") for name in ("lab", "elsewhere"))
    member, stranger = (Identity(tmp_path, name, "user") for name in ("member", "stranger"))
    cluster = Cluster(tmp_path, nodes, "-c", server_config(tmp_path, lab))
    credentials = ["--credentials", str(lab.credentials_for(member))]
    cluster.worker("--cluster", cluster.url, *credentials)

    refused, code = outcome(cluster.train(run, "--credentials", elsewhere.credentials_for(stranger)))
    assert (code, "authorization" in refused.lower()) == (1, True), refused
    said, code = outcome(cluster.train(run, *credentials))
    assert (code, "grew tree" in cluster.log()) == (0, True), said
    written = refused + said + cluster.log() + "".join(file.read_text("latin-1") for file in run.rglob("*.*"))
    assert member.seed not in written and stranger.seed not in written


def test_the_node_uses_a_cluster_and_without_one_says_so_once_and_refines_by_itself(rig, tmp_path, nodes):
    cluster = Cluster(tmp_path, nodes, "--auth", SECRET)
    url = f"nats://{SECRET}@127.0.0.1:{cluster.port}"
    cluster.worker("--cluster", url)
    rig.nodes.files = configs("room")
    rig.nodes.start("simulator")
    parameters = {"run_dir": rig.run, "features.width": 128, "algorithm": "vapi", "refine.min_interactions": 10}
    parameters |= {"cluster.url": url, "vapi.max_policies": 2}
    assert rig.nodes.start("learner", parameters | {"stop_after.interactions": 60}).wait(120) == 0
    assert ("grew tree" in cluster.log(), cluster.is_clean(), "on this machine" in rig.log()) == (True, True, False)

    nodes.stop(cluster.server)
    learner, trained = rig.nodes.start("learner", parameters | {"stop_after.interactions": 200}), policy(rig.run)
    asked = rig.ask(GetParameters, "learner/get_parameters", GetParameters.Request(names=["cluster.url"]))
    assert learner.wait(120) == 0
    assert (rig.log().count("refining on this machine"), policy(rig.run) != trained) == (1, True)
    assert SECRET not in rig.log() + asked.values[0].string_value
