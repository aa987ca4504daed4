package io.headrace.internal.host;

import io.headrace.error.BadInputException;
import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.migrate.OldSnapshot;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.snapshot.SnapshotFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.CloseHelper;

/** Opens the snapshots of this release and of earlier ones. */
public final class Snapshots {
    private Snapshots() {}

    /** Throws {@link BadInputException} for anything but a whole snapshot. */
    public static OpenSnapshot open(Path path) {
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new BadInputException(path + " is not a regular file");
        }
        Mapping file = null;
        try {
            file = Mapping.openReadOnly(path);
            return new OpenSnapshot(SnapshotFile.read(file.region(), path, OldSnapshot.READERS), file);
        } catch (IOException e) {
            CloseHelper.close(file);
            throw new BadInputException(IoErrors.describe(e));
        }
    }
}
