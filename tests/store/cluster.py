"""A real Redis Cluster and a real Sentinel on loopback."""

from devices.proxies import RedisServer, free_port, wait_until
from redis.crc import key_slot
from store.insides import ask_redis

_SLOTS = [(0, 5460), (5461, 10922), (10923, 16383)]


class Cluster:
    """Three primaries, and a fourth node that has no slots."""

    def __init__(self, start_redis, folder):
        self.nodes, bus_ports = [], [free_port() for _ in range(4)]
        for number, bus_port in enumerate(bus_ports):
            (home := folder / f"node-{number}").mkdir()
            flags = ["--cluster-enabled", "yes", "--cluster-port", str(bus_port), "--repl-diskless-sync-delay", "0"]
            self.nodes.append(node := start_redis("--dir", str(home), *flags))
            self.ask(node, "SET-CONFIG-EPOCH", number + 1)
            if number < len(_SLOTS):
                self.ask(node, "ADDSLOTSRANGE", *_SLOTS[number])
            for other, other_bus_port in zip(self.nodes[:-1], bus_ports, strict=False):
                self.ask(node, "MEET", "127.0.0.1", other.port, other_bus_port)
        self.url = self.nodes[0].url
        self.wait_until_up()

    @staticmethod
    def ask(node, *words):
        return ask_redis(node.url, "CLUSTER", *words)

    def wait_until_up(self):
        for node in self.nodes:
            wait_until(lambda node=node: b"cluster_state:ok" in self.ask(node, "INFO"), "the cluster is up")

    def owner_of(self, key):
        """The node that had the key's slot at the start."""
        return next(node for node, (_, last) in zip(self.nodes, _SLOTS, strict=False) if key_slot(key.encode()) <= last)

    def begin_move(self, key):
        """Moves a key to the fourth node, and returns a function that hands over its slot."""
        slot, source, target = key_slot(key.encode()), self.owner_of(key), self.nodes[3]
        self.ask(target, "SETSLOT", slot, "IMPORTING", self.ask(source, "MYID"))
        self.ask(source, "SETSLOT", slot, "MIGRATING", self.ask(target, "MYID"))
        if keys := self.ask(source, "GETKEYSINSLOT", slot, 1000):
            ask_redis(source.url, "MIGRATE", "127.0.0.1", target.port, "", 0, 20_000, "KEYS", *keys)
        return lambda: [self.ask(node, "SETSLOT", slot, "NODE", self.ask(target, "MYID")) for node in (target, source)]


class SentinelServer(RedisServer):
    def __init__(self, config):
        self.port = free_port()
        self._command = ["redis-server", str(config), "--sentinel", "--bind", "127.0.0.1", "--port", str(self.port)]
        self.start()
