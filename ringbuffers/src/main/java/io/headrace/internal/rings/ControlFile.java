package io.headrace.internal.rings;

import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * The file through which clients find the host. It is stamped after every other file of a store.
 *
 * <pre>
 *    0  stamp
 *    8  epoch        i32  host, release. Raised by each host once it is ready
 *   12  stopped      i32  host, release. 1 once the host has closed in good order
 *   16  host pid     i64  host
 *  128  sequencer's doorbell
 *  132  its core     i32  host. Where it last ran: see {@link SharedCore}
 *  192  knocks       i64  atomic. A client sets the bit of its place, modulo 64, and the host takes them all
 *  256  warden's doorbell
 *  384  places       i32 × 1024, release. A client that holds the place's lock makes it CLAIMED; the host does the rest
 * </pre>
 *
 * The locks of the lock file beside it:
 *
 * <pre>
 *    n  the client in place n
 * 1024  host: whoever may change or remove the files
 * 1025  supervisor: a process that will start another host if this one ends
 * 1026  serving: the host that the pid names
 * 1027  orphan: a host whose creator has died. It makes way for whoever then takes the supervisor's lock
 * 1028  listener: a host that keeps a gateway running
 * 1029  gateway: the process that serves remote clients
 * </pre>
 */
public final class ControlFile implements AutoCloseable {
    public static final String NAME = "control";
    public static final String LOCK_NAME = "headrace.lock";
    public static final FileStamp STAMP = new FileStamp("HRCT", 1);
    public static final int PLACES = 1024;
    public static final int HOST_LOCK = PLACES;
    public static final int SUPERVISOR_LOCK = PLACES + 1;
    public static final int SERVING_LOCK = PLACES + 2;
    public static final int ORPHAN_LOCK = PLACES + 3;
    public static final int LISTENER_LOCK = PLACES + 4;
    public static final int GATEWAY_LOCK = PLACES + 5;

    public static final int EPOCH = 8;
    public static final int STOPPED = 12;
    public static final int HOST_PID = 16;
    public static final int SEQUENCER_DOORBELL = 128;
    public static final int SEQUENCER_CORE = 132;
    public static final int KNOCKS = 192;
    public static final int WARDEN_DOORBELL = 256;
    public static final int PLACE_STATES = 384;
    public static final int BYTES = PLACE_STATES + PLACES * Integer.BYTES;

    public static final int FREE = 0;
    public static final int CLAIMED = 1;
    /** The host no longer listens to this place's client. */
    public static final int DISMISSED = 2;

    private final Mapping mapping;
    private final Region file;

    private ControlFile(Mapping mapping) {
        this.mapping = mapping;
        file = mapping.region();
    }

    public static ControlFile create(Path directory) throws IOException {
        return new ControlFile(Mapping.create(directory.resolve(NAME), BYTES, BYTES));
    }

    public static ControlFile open(Path directory) throws IOException {
        Path path = directory.resolve(NAME);
        Mapping mapping = Mapping.open(path, BYTES);
        try {
            STAMP.check(mapping.region(), BYTES, path);
        } catch (IOException e) {
            mapping.close();
            throw e;
        }
        return new ControlFile(mapping);
    }

    /** Whether a host has ever finished making the store in this directory. */
    public static boolean isStamped(Path directory) throws IOException {
        try (Mapping mapping = Mapping.openReadOnly(directory.resolve(NAME))) {
            return !FileStamp.isBlank(mapping.region());
        } catch (NoSuchFileException _) {
            return false;
        }
    }

    public int epoch() {
        return file.getIntVolatile(EPOCH);
    }

    public boolean isStopped() {
        return file.getIntVolatile(STOPPED) != 0;
    }

    public long hostPid() {
        return file.getLong(HOST_PID);
    }

    void beginEpoch() {
        file.putLong(HOST_PID, ProcessHandle.current().pid());
        file.putIntRelease(STOPPED, 0);
        file.putIntRelease(EPOCH, epoch() + 1);
        STAMP.write(file);
    }

    /** Makes the files a whole store, as if a host had closed it. */
    public void stampStopped() {
        markStopped();
        STAMP.write(file);
    }

    /** Call once the sequencer has stopped between two commands. */
    public void markStopped() {
        file.putIntRelease(STOPPED, 1);
    }

    int placeState(int place) {
        return file.getIntVolatile(PLACE_STATES + (long) place * Integer.BYTES);
    }

    void setPlaceState(int place, int state) {
        file.putIntRelease(PLACE_STATES + (long) place * Integer.BYTES, state);
    }

    void knock(int place) {
        file.orLong(KNOCKS, 1L << place);
    }

    long takeKnocks() {
        return file.getLongVolatile(KNOCKS) == 0 ? 0 : file.getAndSetLong(KNOCKS, 0);
    }

    Doorbell sequencerDoorbell() {
        return new Doorbell(file, SEQUENCER_DOORBELL);
    }

    int sequencerCore() {
        return file.getInt(SEQUENCER_CORE);
    }

    /** For the sequencer. */
    SharedCore newSharedCore() {
        return new SharedCore(file, SEQUENCER_CORE);
    }

    Doorbell wardenDoorbell() {
        return new Doorbell(file, WARDEN_DOORBELL);
    }

    @Override
    public void close() {
        mapping.close();
    }
}
