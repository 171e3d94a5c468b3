"""Real PostgreSQL and S3 servers on loopback, each started by the tests that need it. `.ci/services` installs them."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import free_port, wait_until

S3_KEY, S3_SECRET = "test-key", "test-s3-secret"


def aws_env(port):
    """Nothing of the developer's own AWS set-up, and no look at an instance's metadata address."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": S3_KEY,
        "AWS_SECRET_ACCESS_KEY": S3_SECRET,
        "AWS_SESSION_TOKEN": "",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextmanager
def s3_server():
    """Gives the environment that reaches it, and a botocore client. It has the bucket `evals`."""
    import botocore.session
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    weed = shutil.which("weed") or shutil.which("weed", path=cache / "eval-assets/seaweedfs/bin")
    assert weed, "this test needs SeaweedFS: run .ci/services, or put `weed` on PATH"
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = set()
    while len(ports) < len(names):
        ports.add(free_port())
    ports = dict(zip(names, ports, strict=True))
    env = aws_env(ports["s3.port"])
    session = botocore.session.Session()
    session.set_credentials(S3_KEY, S3_SECRET)
    config = Config(retries={"total_max_attempts": 1}, defaults_mode="legacy")
    client = session.create_client("s3", "us-east-1", endpoint_url=env["AWS_ENDPOINT_URL"], config=config)
    with tempfile.TemporaryDirectory() as folder:
        user = {"name": "test", "credentials": [{"accessKey": S3_KEY, "secretKey": S3_SECRET}], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.minFreeSpace": "1MiB",
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        argv = [weed, "server", *(f"-{name}={value}" for name, value in options.items())]
        log = Path(folder, "log")
        with log.open("w") as out, subprocess.Popen(argv, cwd=folder, stdout=out, stderr=out) as process:

            def takes_objects():
                assert process.poll() is None, log.read_text()
                with suppress(BotoCoreError, ClientError):
                    client.create_bucket(Bucket="evals")
                with suppress(BotoCoreError, ClientError):
                    return client.put_object(Bucket="evals", Key="ready", Body=b"ready")

            try:
                wait_until(takes_objects, 120)
                yield env, client
            finally:
                process.kill()


@contextmanager
def postgres_server(password=None):
    """Gives the PG* variables that reach it. It refuses to run as root."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "this test needs PostgreSQL: run .ci/services, or put `initdb` on PATH"
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            argv = [Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(argv, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password or "")
        access = ["--auth=scram-sha-256", "--pwfile=password"] if password else ["--auth=trust"]
        run("initdb", "--username=desk", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield {"PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "desk", "PGDATABASE": "postgres"}
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
