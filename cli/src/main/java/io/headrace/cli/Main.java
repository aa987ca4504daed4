package io.headrace.cli;

import io.headrace.cli.console.Console;
import io.headrace.cli.console.Signals;
import io.headrace.cli.demo.DemoCommand;
import io.headrace.cli.doctor.DoctorCommand;
import io.headrace.cli.export.ExportCommand;
import io.headrace.cli.lease.LeaseCommand;
import io.headrace.cli.load.LoadCommand;
import io.headrace.cli.plan.PlanCommand;
import io.headrace.cli.scan.ScanCommand;
import io.headrace.cli.store.AddConsumerCommand;
import io.headrace.cli.store.AddressCommand;
import io.headrace.cli.store.AdvanceCommand;
import io.headrace.cli.store.ClearCommand;
import io.headrace.cli.store.FinishCommand;
import io.headrace.cli.store.ListCommand;
import io.headrace.cli.store.RemoveCommand;
import io.headrace.cli.store.RemoveConsumerCommand;
import io.headrace.cli.store.RestoreCommand;
import io.headrace.cli.store.SealCommand;
import io.headrace.cli.store.ServeCommand;
import io.headrace.cli.store.SnapshotCommand;
import io.headrace.cli.store.StatsCommand;
import io.headrace.cli.store.TokenCommand;
import io.headrace.cli.take.TakeCommand;
import io.headrace.cli.top.TopCommand;
import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.util.Objects;
import java.util.Properties;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Runs one command, and exits with 0 on success, 2 for bad usage or input, and 1 otherwise. */
@Command(
        name = "headrace",
        description = "A shared-memory sample store for reinforcement learning and online training.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            DemoCommand.class,
            ServeCommand.class,
            LoadCommand.class,
            TakeCommand.class,
            ScanCommand.class,
            ExportCommand.class,
            SealCommand.class,
            FinishCommand.class,
            ClearCommand.class,
            AdvanceCommand.class,
            AddConsumerCommand.class,
            RemoveConsumerCommand.class,
            StatsCommand.class,
            TopCommand.class,
            AddressCommand.class,
            TokenCommand.class,
            SnapshotCommand.class,
            RestoreCommand.class,
            ListCommand.class,
            RemoveCommand.class,
            DoctorCommand.class,
            PlanCommand.class,
            LeaseCommand.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        Console.useUtf8();
        Signals.exitAfter(() -> run(arguments));
    }

    /** Returns the exit status. */
    public static int run(String... arguments) {
        var headrace = new CommandLine(new Main());
        // The launcher runs `bench` from another module. In the annotation, every command would inherit this line.
        if (System.getProperty("headrace.root") != null) {
            headrace.getCommandSpec().usageMessage().footer("  bench     Measure the store on this machine.");
        }
        return headrace.setExpandAtFiles(false)
                .setOut(new PrintWriter(System.out, true, System.out.charset()))
                .setErr(new PrintWriter(System.err, true, System.err.charset()))
                .setParameterExceptionHandler((mistake, _) -> reportUsage(mistake))
                .setExecutionExceptionHandler((failure, _, _) -> report(failure))
                .execute(arguments);
    }

    private static int reportUsage(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        Console.error(String.valueOf(mistake.getMessage()));
        UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
        if (command.getParent() == null) {
            command.usage(command.getErr());
        } else {
            Console.note("Run `" + command.getCommandSpec().qualifiedName() + " --help` for its usage.");
        }
        return ExitCode.USAGE;
    }

    private static int report(Exception failure) {
        switch (failure) {
            // The message of these may be no more than a path.
            case FileSystemException _, UncheckedIOException _ -> Console.error(failure.toString());
            case HeadraceException _, IOException _ -> Console.error(String.valueOf(failure.getMessage()));
            default -> Console.bug(failure);
        }
        return failure instanceof BadInputException ? ExitCode.USAGE : ExitCode.SOFTWARE;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            Properties build = new Properties();
            try (InputStream file = Objects.requireNonNull(Main.class.getResourceAsStream("build.properties"))) {
                build.load(file);
            }
            return new String[] {"headrace " + build.getProperty("version")};
        }
    }
}
