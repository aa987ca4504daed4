package io.headrace.lease;

import io.headrace.rendezvous.Rendezvous;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** The example in docs/reference/leases.md. */
final class LoaderExample {
    private LoaderExample() {}

    static void run(String url, String peer, String digest, List<Microshard> shards, Consumer<Microshard> load) {
        try (var rendezvous = Rendezvous.open(url, "job-1/");
                var claims = ShardClaims.join(rendezvous, peer, digest, shards, Duration.ofSeconds(30))) {
            for (var next = claims.next(); next.isPresent(); next = claims.next()) {
                try (Claim claim = next.get()) {
                    load.accept(claim.shard());
                    claim.complete();
                }
            }
        }
    }
}
