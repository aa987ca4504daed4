package io.headrace.internal.rings;

import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A host that answers each command with itself, on whichever thread polls it. Closing it is as good as a kill. */
final class EchoHost implements CallHandler, AutoCloseable {
    static final int STATUS = 42;

    /** All that it has heard, but for the calls that it has answered. */
    final List<String> events = new ArrayList<>();

    final ControlFile control;
    final Switchboard switchboard;
    boolean answers = true;
    long answered;

    private final Resources resources = new Resources();
    private final Mailbox[] mailboxes = new Mailbox[ControlFile.PLACES];
    private final Region number = resources.memory(Integer.BYTES);
    private final Path directory;
    private final Warden warden;

    EchoHost(Path directory) throws IOException {
        this.directory = directory;
        LockFile locks = resources.add(LockFile.openOrCreate(directory.resolve(ControlFile.LOCK_NAME)));
        if (!locks.tryLock(ControlFile.HOST_LOCK)) {
            throw new IOException("another host is running");
        }
        control = resources.add(
                ControlFile.isStamped(directory) ? ControlFile.open(directory) : ControlFile.create(directory));
        switchboard = new Switchboard(control, this);
        warden = resources.add(new Warden(control, locks, switchboard));
        switchboard.open();
    }

    Caller connect(boolean asThread) throws IOException {
        return asThread ? warden.connectThread() : new Caller(directory);
    }

    @Override
    public void onConnect(int place, long pid, Mailbox mailbox) {
        mailboxes[place] = mailbox;
        events.add(place + " connects from " + pid);
    }

    @Override
    public void onCall(int place, long call, Region command, int lengthBytes) {
        Mailbox mailbox = mailboxes[place];
        if (!answers) {
            events.add(place + " calls " + call);
            return;
        }
        if (lengthBytes > mailbox.limit()) {
            number.putInt(0, lengthBytes);
            mailbox.write(ChannelLayout.REPLY_TOO_LONG, number, Integer.BYTES);
        } else {
            mailbox.write(STATUS, command, lengthBytes);
        }
        mailbox.publish(call);
        answered++;
    }

    @Override
    public void onCancel(int place, long call, boolean interrupt) {
        events.add(place + (interrupt ? " interrupts " : " cancels ") + call);
    }

    @Override
    public void onGarbage(int place, String fault) {
        events.add(place + " sends " + fault);
        mailboxes[place].dismiss();
    }

    @Override
    public void onDisconnect(int place, String fault) {
        events.add(place + " " + (fault == null ? "closes" : fault));
    }

    @Override
    public void close() {
        resources.close();
    }
}
