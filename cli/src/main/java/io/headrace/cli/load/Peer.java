package io.headrace.cli.load;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.headrace.Client;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Inputs;
import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.error.SealedException;
import io.headrace.lease.Claim;
import io.headrace.lease.Microshard;
import io.headrace.lease.ShardClaims;
import io.headrace.rendezvous.Rendezvous;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** One peer's part in loading files. Each peer surveys all of them, and so finds the same types and the same shards. */
final class Peer {
    private static final Duration LEASE = Duration.ofSeconds(5);
    /** The key of a random number, which tells this job from every other, also one that had its name. */
    private static final String JOB_NUMBER = "load/number";
    /** The key of a counter of the stores that the job loads. */
    private static final String STORES = "load/stores";

    /** How many shards the job has, and how many this peer completed. */
    record Share(int completed, int all) {}

    private final String name;
    private final Rendezvous rendezvous;
    private final Loader loader;
    private final List<Source> files;
    private final long totalBytes;
    private final Shards shards;
    private boolean hasMetSeal;

    Peer(String name, Rendezvous rendezvous, Loader loader, List<Source> files) {
        this.rendezvous = rendezvous;
        this.name = name;
        this.loader = loader;
        this.files = files;
        totalBytes = files.stream().mapToLong(Source::bytes).sum();
        shards = new Shards(totalBytes);
    }

    /** Returns once every shard is done, whoever did it. */
    Share work(Client client, Path store) throws IOException {
        String fingerprint = survey();
        loader.prepareShards(files);
        List<Microshard> all = shards.list();
        long job = jobNumber();
        int completed = 0;
        try (ShardClaims claims = ShardClaims.join(rendezvous, name, fingerprint, all, LEASE);
                PutLog log = new PutLog(client, store, job);
                Progress progress = new Progress("loading", totalBytes)) {
            if (log.enrol()) {
                rendezvous.add(STORES, 1);
            }
            if (!log.matchesStore()) {
                throw new BadInputException("the store has been replaced or set back since this job put lines into it,"
                        + " and they are recorded as loaded in " + rendezvous
                        + ": to load the files again, give --job a new name");
            }
            for (Optional<Claim> next = claims.next(); next.isPresent(); next = claims.next()) {
                try (Claim claim = next.get()) {
                    completed += complete(claim, new ShardCursor(claim, log, rendezvous), job, progress) ? 1 : 0;
                }
            }
        }
        return new Share(completed, all.size());
    }

    private long jobNumber() {
        rendezvous.trySet(
                JOB_NUMBER,
                Long.toString(ThreadLocalRandom.current().nextLong()).getBytes(US_ASCII));
        return Long.parseLong(new String(rendezvous.get(JOB_NUMBER, LEASE), US_ASCII));
    }

    /** Returns a digest of the files' contents. Their names do not count, since machines may mount them anywhere. */
    private String survey() throws IOException {
        MessageDigest all = Digests.sha256();
        try (Progress progress = new Progress("checking", totalBytes)) {
            for (Source file : files) {
                try (Rows rows = file.openAt(0, 0)) {
                    loader.survey().read(rows, Long.MAX_VALUE, progress, shards.cutterOf(file));
                }
                try (var bytes = new DigestInputStream(Inputs.open(file.name()), Digests.sha256())) {
                    bytes.transferTo(OutputStream.nullOutputStream());
                    all.update(bytes.getMessageDigest().digest());
                }
            }
        }
        return HexFormat.of().formatHex(all.digest());
    }

    private boolean complete(Claim claim, ShardCursor cursor, long job, Progress progress) throws IOException {
        Shards.Shard shard = shards.get(claim.shard());
        if (claim.earlierGrants() > 0 && rendezvous.add(STORES, 0) > 1) {
            Shards.Piece first = shard.pieces().getFirst();
            Console.warning("taking over the shard from " + first.file().name()
                    + (first.file().kind() == Source.Kind.PARQUET ? ", row " : ", line ") + (first.linesBefore() + 1)
                    + ". If it was begun in another store, the last lines put there may come here too");
        }
        try {
            loader.loadShard(shard, cursor, job, progress);
            cursor.publish();
        } catch (ShardCursor.OvertakenException _) {
            return false;
        } catch (SealedException e) {
            // While this peer was paused, the others may have finished the job. If not, the next claim ends here too.
            if (hasMetSeal) {
                throw e;
            }
            hasMetSeal = true;
            return false;
        }
        return claim.complete();
    }
}
