package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Credentials;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** What a gateway reads from its store's files for a remote client or monitor. */
public final class RemoteView implements StoreState {
    private final Calls calls;
    private final RemoteDialer dialer;

    RemoteView(Calls calls, RemoteDialer dialer) {
        this.calls = calls;
        this.dialer = dialer;
    }

    /** For a monitor. It does not wait for a store to appear. */
    public static RemoteView open(Credentials credentials) {
        RemoteDialer dialer = new RemoteDialer(credentials, NetworkLayout.MONITOR);
        try {
            return new RemoteView(new RemoteCalls(dialer, 0), dialer);
        } catch (IOException e) {
            throw new BadInputException("there is no store at " + credentials.address() + ": " + e.getMessage());
        }
    }

    @Override
    public StoreSpec spec() {
        return dialer.spec();
    }

    @Override
    public Credentials credentials() {
        return dialer.credentials();
    }

    @Override
    public synchronized long word(int offset) {
        return calls.call(NetworkLayout.WORD, out -> out.putInt(offset), Decoder::getLong);
    }

    @Override
    public boolean isHostAlive() {
        return read().host().isAlive();
    }

    @Override
    public synchronized Reading read() {
        return calls.call(NetworkLayout.STATS, _ -> {}, Reading::decode);
    }

    @Override
    public synchronized Map<String, Long> lacking(String consumer) {
        Utf8.check("a consumer's name", consumer);
        return calls.call(NetworkLayout.LACKING, out -> out.putText(consumer), in -> byName(in, Decoder::getLong));
    }

    @Override
    public synchronized Map<String, Field> writtenFields() {
        return calls.call(NetworkLayout.WRITTEN, _ -> {}, in -> byName(in, Decoder::getType));
    }

    private static <T> Map<String, T> byName(Decoder in, Function<Decoder, T> value) {
        Map<String, T> values = new LinkedHashMap<>();
        for (int left = in.getInt(); left > 0; left--) {
            values.put(in.getText(Limits.NAME_BYTES), value.apply(in));
        }
        return Collections.unmodifiableMap(values);
    }

    @Override
    public synchronized byte[] meta() {
        return calls.call(NetworkLayout.META, _ -> {}, in -> in.getBytes(Limits.META_BYTES));
    }

    @Override
    public void close() {
        if (calls.stop()) {
            calls.hangUp(null);
        }
    }
}
