package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.RepeatedName;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an ack says beside its results. Reusable. */
public final class AckOptions {
    /** By verdict. */
    private static final List<String> NAMES = List.of("", "retry", "drop", "again");

    private final RepeatedName partitionName = new RepeatedName();
    private byte[] verdicts = {};
    private double[] priorities = {};
    private @Nullable String nextPartition;
    private long delayNs;
    private int flags;

    public void clear() {
        flags = 0;
        nextPartition = null;
    }

    public void setVerdict(int row, int rows, byte verdict) {
        if ((flags & CommandLayout.HAS_VERDICTS) == 0) {
            verdicts = verdicts.length < rows ? new byte[rows] : verdicts;
            Arrays.fill(verdicts, CommandLayout.VERDICT_DONE);
            flags |= CommandLayout.HAS_VERDICTS;
        }
        if (verdicts[row] != CommandLayout.VERDICT_DONE && verdicts[row] != verdict) {
            throw new BadInputException(
                    "row " + row + " is marked for both `" + NAMES.get(Math.min(verdict, verdicts[row])) + "` and `"
                            + NAMES.get(Math.max(verdict, verdicts[row])) + "`");
        }
        verdicts[row] = verdict;
    }

    public void setDelay(long nanos) {
        delayNs = nanos;
        flags |= CommandLayout.HAS_DELAY;
    }

    /** The retried rows will not count as delivered. */
    public void setUnseen() {
        flags |= CommandLayout.UNSEEN;
    }

    public void setPriorities(double[] values) {
        priorities = priorities.length < values.length ? new double[values.length] : priorities;
        System.arraycopy(values, 0, priorities, 0, values.length);
        flags |= CommandLayout.HAS_PRIORITIES;
    }

    /** From one partition, or with null from any. */
    public void askForNext(@Nullable String partition) {
        nextPartition = partition;
        flags |= CommandLayout.THEN_TAKE;
    }

    /** Of the first two columns. */
    void keepView() {
        flags |= CommandLayout.KEEP_VIEW;
    }

    int flags() {
        return flags | (nextPartition == null ? 0 : CommandLayout.HAS_PARTITION);
    }

    Encoder encode(Encoder out, int rows) {
        if ((flags & CommandLayout.KEEP_VIEW) != 0) {
            FieldSet viewed = new FieldSet();
            viewed.add(0);
            viewed.add(1);
            viewed.encode(out);
        }
        if (nextPartition != null) {
            partitionName.encode(out, nextPartition);
        }
        for (int row = 0; (flags & CommandLayout.HAS_VERDICTS) != 0 && row < rows; row++) {
            out.putByte(verdicts[row]);
        }
        if ((flags & CommandLayout.HAS_DELAY) != 0) {
            out.putLong(delayNs);
        }
        return (flags & CommandLayout.HAS_PRIORITIES) == 0 ? out : out.putDoubles(priorities, rows);
    }
}
