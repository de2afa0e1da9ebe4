"""An operator, accounts and users for a NATS server, as its `nsc` tool would issue them."""

import base64
import binascii
import json
import subprocess

PREFIXES = {"operator": 14, "account": 0, "user": 20}
SEED_PREFIX = 18


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout


def nkey(raw):
    return base64.b32encode(raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")).decode().rstrip("=")


def unpadded(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class Identity:
    def __init__(self, folder, name, kind):
        self.name, self.kind, self.file = name, kind, folder / f"{name}.ed25519"
        openssl("genpkey", "-algorithm", "ed25519", "-out", self.file)
        private, public = (openssl("pkey", "-in", self.file, "-outform", "DER", *part) for part in ([], ["-pubout"]))
        self.public = nkey(bytes([PREFIXES[kind] << 3]) + public[-32:])
        self.seed = nkey((SEED_PREFIX << 11 | PREFIXES[kind] << 6).to_bytes(2, "big") + private[-32:])

    def vouch_for(self, other, **claims):
        nats = {"type": other.kind, "version": 2, **claims}
        body = {"iss": self.public, "sub": other.public, "name": other.name, "iat": 1, "nats": nats}
        text = ".".join(unpadded(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
        message = self.file.with_suffix(".message")
        message.write_text(text)
        return f"{text}.{unpadded(openssl('pkeyutl', '-sign', '-rawin', '-inkey', self.file, '-in', message))}"

    def credentials_for(self, user):
        blocks = {"NATS USER JWT": self.vouch_for(user, subs=-1, data=-1, payload=-1), "USER NKEY SEED": user.seed}
        file = user.file.with_suffix(".creds")
        file.write_text("".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n\n" for k, v in blocks.items()))
        return file


def server_config(folder, account):
    """Admits the users of `account`, and no others."""
    operator, system = Identity(folder, "operator", "operator"), Identity(folder, "system", "account")
    unlimited = dict.fromkeys(["subs", "conn", "data", "payload", "imports", "exports"], -1)
    storage = dict.fromkeys(["mem_storage", "disk_storage", "streams", "consumer"], -1)
    accounts = {
        system.public: operator.vouch_for(system, limits=unlimited),
        account.public: operator.vouch_for(account, limits=unlimited | storage),
    }
    config = {"operator": operator.vouch_for(operator), "system_account": system.public, "resolver": "MEMORY"}
    file = folder / "server.conf"
    file.write_text(json.dumps(config | {"resolver_preload": accounts}, indent=1))
    return file
