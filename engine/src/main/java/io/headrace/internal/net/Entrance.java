package io.headrace.internal.net;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.GatewayLayout;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.jspecify.annotations.Nullable;

/** The way in to a store that listens, as {@link GatewayLayout} stores it. */
public record Entrance(
        Request request,
        Address address,
        Token token,
        @Nullable Identity identity) {
    /** What the store's creator asked for. */
    public record Request(Address where, boolean isTls, boolean allowsPaths) {}

    /** Null if the store has no such file of this release, or has been removed. */
    public static @Nullable Entrance read(LockFile store) throws IOException {
        try (Mapping mapping = Mapping.openReadOnly(store.ownDirectory().resolve(GatewayLayout.NAME))) {
            Region file = mapping.region();
            return GatewayLayout.STAMP.isOn(file) ? decode(new Decoder(file).wrap(file, file.size())) : null;
        } catch (NoSuchFileException | MalformedException _) {
            return null;
        }
    }

    private static Entrance decode(Decoder in) {
        in.skip(GatewayLayout.BODY);
        Address address = Address.parse(in.getText(Integer.MAX_VALUE));
        Token token = Token.parse(in.getText(Integer.MAX_VALUE));
        Request request = new Request(Address.parse(in.getText(Integer.MAX_VALUE)), token.isForTls(), in.getInt() != 0);
        Identity identity = new Identity(in.getBytes(Integer.MAX_VALUE), in.getBytes(Integer.MAX_VALUE));
        return new Entrance(request, address, token, token.isForTls() ? identity : null);
    }

    public void write(LockFile store) throws IOException {
        Path next = store.ownDirectory().resolve(GatewayLayout.NEXT_NAME);
        try (GrowingMemory memory = new GrowingMemory()) {
            Encoder out = new Encoder(memory::atLeast, Integer.MAX_VALUE)
                    .putLong(GatewayLayout.STAMP.word())
                    .putText(address.toString())
                    .putText(token.reveal())
                    .putText(request.where.toString())
                    .putInt(request.allowsPaths ? 1 : 0)
                    .putBytes(identity == null ? new byte[0] : identity.key())
                    .putBytes(identity == null ? new byte[0] : identity.certificate());
            try (Mapping file = Mapping.create(next, out.length(), out.length())) {
                file.region().copyFrom(0, out.memory(), 0, out.length());
            }
        }
        Files.move(next, next.resolveSibling(GatewayLayout.NAME), StandardCopyOption.ATOMIC_MOVE);
    }
}
