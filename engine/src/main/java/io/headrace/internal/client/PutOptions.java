package io.headrace.internal.client;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.RepeatedName;
import java.util.List;

/** What a put says of its samples beside their fields. Reusable. */
public final class PutOptions {
    private final RepeatedName partitionName = new RepeatedName();
    private long[] births = {};
    private long[] groups = {};
    private List<String> groupTexts = List.of();
    private double[] priorities = {};
    private long[] episodes = {};
    private byte[] areLast = {};
    private String partition = "";
    private int flags;

    public void clear() {
        flags = 0;
    }

    public void setBirths(long[] values) {
        births = copyInto(births, values);
        flags |= CommandLayout.HAS_BIRTHS;
    }

    public void setGroups(long[] values) {
        groups = copyInto(groups, values);
        flags = (flags | CommandLayout.HAS_GROUPS) & ~CommandLayout.HAS_GROUP_TEXTS;
    }

    public void setGroups(List<String> texts) {
        groupTexts =
                texts.stream().map(text -> Utf8.check("a group's text", text)).toList();
        flags = (flags | CommandLayout.HAS_GROUP_TEXTS) & ~CommandLayout.HAS_GROUPS;
    }

    public void setPriorities(double[] values) {
        priorities = priorities.length < values.length ? new double[values.length] : priorities;
        System.arraycopy(values, 0, priorities, 0, values.length);
        flags |= CommandLayout.HAS_PRIORITIES;
    }

    public void setEpisodes(long[] ids, boolean[] last) {
        episodes = copyInto(episodes, ids);
        areLast = areLast.length < last.length ? new byte[last.length] : areLast;
        for (int row = 0; row < last.length; row++) {
            areLast[row] = (byte) (last[row] ? 1 : 0);
        }
        flags |= CommandLayout.HAS_EPISODES;
    }

    public void setPartition(String name) {
        partition = name.equals(partition) ? name : Utf8.check("a partition's name", name);
        flags |= CommandLayout.HAS_PARTITION;
    }

    public void setUpsert(boolean isUpsert) {
        if (isUpsert && (flags & (CommandLayout.HAS_BIRTHS | CommandLayout.HAS_EPISODES)) != 0) {
            throw new BadInputException("an upsert cannot give births or episodes");
        }
        flags = isUpsert ? flags | CommandLayout.UPSERT : flags & ~CommandLayout.UPSERT;
    }

    int flags() {
        return flags;
    }

    Encoder encode(Encoder out, int rows) {
        out.putInt(rows);
        if ((flags & CommandLayout.HAS_BIRTHS) != 0) {
            out.putLongs(births, rows);
        }
        if ((flags & CommandLayout.HAS_GROUPS) != 0) {
            out.putLongs(groups, rows);
        }
        if ((flags & CommandLayout.HAS_GROUP_TEXTS) != 0) {
            groupTexts.forEach(out::putText);
        }
        if ((flags & CommandLayout.HAS_PRIORITIES) != 0) {
            out.putDoubles(priorities, rows);
        }
        if ((flags & CommandLayout.HAS_EPISODES) != 0) {
            out.putLongs(episodes, rows);
            for (int row = 0; row < rows; row++) {
                out.putByte(areLast[row]);
            }
        }
        return (flags & CommandLayout.HAS_PARTITION) != 0 ? partitionName.encode(out, partition) : out;
    }

    private static long[] copyInto(long[] reusable, long[] values) {
        long[] copy = reusable.length < values.length ? new long[values.length] : reusable;
        System.arraycopy(values, 0, copy, 0, values.length);
        return copy;
    }
}
