package io.headrace.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.error.TimedOutException;
import io.headrace.testing.Background;
import io.headrace.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RedisRendezvousTest extends RendezvousContract {
    @AutoClose
    RedisServer redis;

    @Override
    void startBackend() throws IOException {
        redis = RedisServer.start();
    }

    @Override
    String location() {
        return redis.url();
    }

    @Test
    void otherClientsSeeThePlainLayout() throws Exception {
        run.set("raw", new byte[] {0, -1, 'x'});
        run.add("counter", 12);
        assertThat(redis.cli("GET", prefix + "raw")).isEqualTo("\0ÿx");
        assertThat(redis.cli("INCR", prefix + "counter")).isEqualTo("13");
        assertThat(redis.cli("KEYS", "*" + prefix + "*").lines())
                .containsExactlyInAnyOrder(prefix + "raw", prefix + "counter");

        var waiter = new Background<>(() -> run.get("theirs", LONG)).waiting();
        redis.cli("SET", prefix + "theirs", "hello");
        assertThat(waiter.result()).isEqualTo(bytes("hello"));
    }

    @Test
    void aWriteWakesAWaiterThatWouldNotPollInTime() throws Exception {
        Duration hour = Duration.ofHours(1);
        try (var sleeper = new BackedRendezvous(Locations.open(location(), prefix, null), hour, hour)) {
            var waiter = new Background<>(() -> sleeper.get("k", hour));
            awaitSubscribers(1);
            run.set("k", bytes("v"));
            assertThat(waiter.result()).isEqualTo(bytes("v"));

            redis.cli("CLIENT", "KILL", "TYPE", "pubsub");
            awaitSubscribers(1);
        }
        awaitSubscribers(0);
    }

    private void awaitSubscribers(int count) throws Exception {
        while (!redis.cli("PUBSUB", "NUMSUB", "headrace:0:" + prefix).endsWith("\n" + count)) {
            Thread.sleep(5);
        }
    }

    @Test
    void countAndClearScanInPages() throws Exception {
        redis.cli("EVAL", "for i = 1, 5000 do redis.call('SET', ARGV[1] .. i, '') end", "0", prefix);
        redis.cli("CONFIG", "RESETSTAT");
        assertThat(run.count()).isEqualTo(5000);
        run.clear();
        assertThat(run.count()).isZero();
        assertThat(redis.cli("INFO", "commandstats")).contains("cmdstat_scan").doesNotContain("cmdstat_keys");
    }

    @Test
    void clearLeavesNoMarksAndNoneOfAnotherClientsRunIsTouched() throws Exception {
        String database = location() + "/5";
        redis.cli("-n", "5", "SET", "job-10k", "theirs");
        try (var one = Rendezvous.open(database, "job-1")) {
            one.set("k", bytes("v"));
            one.add("n", 1);
            assertThat(redis.cli("-n", "5", "GET", "job-1k")).isEqualTo("v");
            assertThat(one.delete("n")).isTrue();
            one.clear();
        }
        assertThat(redis.cli("-n", "5", "KEYS", "*")).isEqualTo("job-10k");
    }

    @Test
    void aUserWhoIsConfinedToItsPrefixCanWriteAndClear() throws Exception {
        redis.cli("ACL", "SETUSER", "bob", "on", ">p", "~bob/*", "+@all");
        try (var bob = Rendezvous.open("redis://bob:p@127.0.0.1:" + redis.port(), "bob/")) {
            bob.set("k", bytes("v"));
            assertThat(bob.count()).isOne();
            bob.clear();
            assertThat(bob.peek("k")).isEmpty();
        }
    }

    @Test
    void keysCanHaveALifetime() throws Exception {
        try (var mortal = Rendezvous.open(location(), prefix, Duration.ofHours(1))) {
            mortal.set("set", bytes(""));
            mortal.add("added", 1);
            mortal.barrier("met", 0, 1, LONG);
        }
        run.set("kept", bytes(""));
        for (String name : List.of("set", "added", "met/0")) {
            assertThat(Long.parseLong(redis.cli("TTL", prefix + name))).isBetween(3400L, 3600L);
        }
        assertThat(redis.cli("TTL", prefix + "kept")).isEqualTo("-1");
        assertThatThrownBy(() -> Rendezvous.open(location(), prefix, Duration.ZERO))
                .isInstanceOf(BadInputException.class);
    }

    @Test
    void aUserWithNoChannelsWorksInItsOwnDatabase() throws Exception {
        redis.cli("ACL", "SETUSER", "ann", "on", ">p@ss/w+rd%", "~*", "resetchannels", "+@all");
        try (var ann = Rendezvous.open("redis://ann:p%40ss%2Fw+rd%25@127.0.0.1:" + redis.port() + "/3", prefix)) {
            var waiter = new Background<>(() -> ann.get("k", LONG)).waiting();
            ann.set("k", bytes("v"));
            assertThat(waiter.result()).isEqualTo(bytes("v"));
            assertThat(redis.cli("-n", "3", "GET", prefix + "k")).isEqualTo("v");
            assertThat(run.peek("k")).isEmpty();
            assertThatThrownBy(() -> ann.get("absent", Duration.ZERO))
                    .isInstanceOf(TimedOutException.class)
                    .hasMessageContaining(location() + "/3")
                    .hasMessageNotContaining("w+rd");
        }
    }

    @Test
    void aPasswordIsNeverShown() {
        String server = "127.0.0.1:" + redis.port();
        List<String> urls = List.of(
                "redis://nobody:hunter2@" + server,
                "redis://:hunter2@" + server,
                "redis://:hunter2%@" + server,
                "redis://hunter2@" + server,
                "redis:/:hunter2@" + server,
                "redis://:hunter2@" + server + "/db",
                "redis://" + server + "?password=hunter2");
        for (String url : urls) {
            assertThatThrownBy(() -> Rendezvous.open(url, prefix))
                    .hasMessageContaining("Redis")
                    .satisfies(failure -> {
                        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                            assertThat(cause.toString()).doesNotContain("hunter2");
                        }
                    });
        }
    }

    @Test
    void urlsHaveDefaults() {
        assertThat(RedisUrl.parse("redis://my_redis")).isEqualTo(new RedisUrl(false, "my_redis", 6379, 0, null, null));
        assertThat(RedisUrl.parse("REDISS://:a@b@[::1]:7/")).isEqualTo(new RedisUrl(true, "[::1]", 7, 0, null, "a@b"));
        assertThatThrownBy(() -> RedisUrl.parse("redis://host:65536")).isInstanceOf(BadInputException.class);
    }

    @Test
    void connectionsDroppedWhileIdleAreReplaced() throws Exception {
        redis.cli("CLIENT", "KILL", "TYPE", "normal");
        assertThat(run.add("n", 1)).isOne();
        redis.cli("CLIENT", "KILL", "TYPE", "normal");
        assertThat(run.get("n", LONG)).isEqualTo(bytes("1"));
    }
}
