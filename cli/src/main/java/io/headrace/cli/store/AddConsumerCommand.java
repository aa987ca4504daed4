package io.headrace.cli.store;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import io.headrace.Client;
import io.headrace.cli.settings.BadSettingException;
import io.headrace.cli.settings.Setting;
import io.headrace.cli.spec.SpecReader;
import io.headrace.error.BadInputException;
import io.headrace.spec.ConsumerSpec;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "add-consumer", description = "Add a consumer to a running store. It starts with the live samples.")
public final class AddConsumerCommand implements Runnable {
    private static final String EXAMPLE = "'inputs=[\"prompt\"]' batch=8 lossy=true";

    @Mixin
    private StoreArgument store = new StoreArgument();

    @Parameters(index = "1", paramLabel = "CONSUMER", description = "Its name.")
    private String name = "";

    @Parameters(
            index = "2..*",
            arity = "1..*",
            paramLabel = "KEY=VALUE",
            description = "Its options, in TOML as in a spec: " + EXAMPLE)
    private List<String> options = new ArrayList<>();

    @Override
    public void run() {
        ConsumerSpec consumer;
        try {
            consumer = SpecReader.consumer(name, settings());
        } catch (BadSettingException e) {
            throw new BadInputException(String.valueOf(e.getMessage()));
        }
        try (Client client = store.attach()) {
            client.addConsumer(consumer);
        }
    }

    private Setting settings() {
        TomlMapper toml = new TomlMapper();
        ObjectNode settings = toml.createObjectNode();
        for (String option : options) {
            try {
                settings.setAll(toml.readValue(option, ObjectNode.class));
            } catch (JsonProcessingException _) {
                throw new BadInputException(
                        "`" + option + "` is not KEY=VALUE in TOML, where text has quotes: " + EXAMPLE);
            }
        }
        return Setting.root(settings);
    }
}
