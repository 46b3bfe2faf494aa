"""Headings and captions for the steps of a run."""

import numpy as np

from ..clustering import soft
from ..clustering.finding import MatchStatus
from ..clustering.run import Run, RunSource, Step
from ..words import MessageFormatter, append_period, join_sentences
from .types import PanelHeader, TimePoint

REPORTED_DIGITS = 6
KEY_PREFIX_BY_MATCH_STATUS: dict[MatchStatus | None, str] = {
    MatchStatus.INFERRED: "inferred",
    MatchStatus.DIFFERENT: "different",
}


def get_init_template_key(init: str) -> str:
    """Return the name of the method `init` as it is spelled in the keys of `words.toml`."""
    return "plus_plus" if init == "k-means++" else init


class Captions:
    """Formatter of the headings, captions and outcome of one run.

    `switched_template_key` selects the template that describes how reassigned points are marked.
    """

    def __init__(
        self, run: Run, formatter: MessageFormatter, switched_template_key: str = "switched"
    ) -> None:
        self.run = run
        self.formatter = formatter
        self.switched_template_key = switched_template_key
        self.beta_text = f"{run.beta:g}".translate(formatter.number_translation) if run.beta else ""
        self.custom_function_names = run.problem.step_functions.custom_names

    def build_header(
        self,
        time_point: TimePoint,
        should_explain_marker_size: bool = False,
        include_cost: bool | None = None,
    ) -> PanelHeader:
        if not time_point.has_started:
            return self._build_intro_header(
                time_point.initial_mean_count, should_explain_marker_size
            )
        return PanelHeader(
            heading=self.format_heading(time_point.step_index),
            caption=self.format_caption(time_point.step_index, include_cost),
        )

    def format_screen_reader_text(self, time_point: TimePoint, header: PanelHeader) -> str:
        lines = [line for line in header if line]
        return join_sentences(*map(append_period, lines[:-1]), *lines[-1:])

    def format_settings(self, include_merge: bool = True) -> str:
        """Format K and each setting of the run that differs from standard k-means."""
        run = self.run
        formatter = self.formatter
        settings = [formatter("name_k", k=run.k)]
        if not run.has_centers:  # The cluster count is an output of the method, not a parameter.
            settings = [formatter("name_clusters", run.k)]
        if run.estimator_name:
            settings.insert(0, run.estimator_name)
        if self.beta_text:
            settings.append(formatter("name_beta", beta=self.beta_text))
        if self.custom_function_names:
            settings.append(formatter("name_own"))
        if include_merge and len(run.means) < run.k:
            settings.append(formatter("outcome_merged", len(run.means)))
        return ", ".join(settings)

    def format_outcome(self) -> str:
        """Format the settings and the results of the run as one clause."""
        run = self.run
        formatter = self.formatter
        settings = [self.format_settings(include_merge=False)]
        results = [self._format_convergence_status()]
        if run.seed is not None:
            settings.append(formatter("name_seed", seed=run.seed))
        if len(run.means) < run.k:
            results.append(formatter("outcome_merged", len(run.means)))
        cost_text = formatter(
            "outcome_cost_own" if run.has_custom_cost else "outcome_cost",
            cost=formatter.format_number(run.cost, REPORTED_DIGITS),
        )
        if run.table.scaling:
            cost_text = formatter("in_standard_units", cost=cost_text)
        results.append(cost_text)
        if (free_energy := run.steps[-1].free_energy) is not None:
            energy_text = formatter.format_signed(free_energy, REPORTED_DIGITS)
            results.append(formatter("outcome_energy", energy=energy_text))
        if run.adjusted_rand is not None:
            score_text = formatter.format_score(run.adjusted_rand)
            results.append(formatter("outcome_rand", score=score_text))
        return f"{', '.join(settings)}: {', '.join(results)}"

    def get_warning(self) -> str:
        """Return a warning if soft k-means ends with coincident means, or else an empty string."""
        if not self.beta_text:
            return ""
        distinct_mean_count = soft.count_distinct_means(self.run)
        if distinct_mean_count == self.run.k:
            return ""
        return self.formatter("coincide", distinct_mean_count, beta=self.beta_text, k=self.run.k)

    def _format_convergence_status(self) -> str:
        if self.run.source.is_external:
            return self.formatter("outcome_given")
        template_key = "outcome_converged" if self.run.converged else "outcome_stopped"
        return self.formatter(template_key, self.run.iterations)

    def _build_intro_header(
        self, initial_mean_count: int, should_explain_marker_size: bool
    ) -> PanelHeader:
        """Build the header for the unclustered data, or for a partial k-means++ initialization."""
        run = self.run
        formatter = self.formatter
        if initial_mean_count:
            return PanelHeader(
                heading=formatter("heading_draw", number=initial_mean_count, k=run.k),
                caption=formatter("draw_first" if initial_mean_count == 1 else "draw_next"),
            )
        should_mention_classes = run.table.classes and not run.source.is_external
        caption = formatter("data_classes" if should_mention_classes else "data", len(run.points))
        if should_explain_marker_size and not should_mention_classes:
            caption = join_sentences(caption, formatter("data_stacks"))
        return PanelHeader(heading=formatter("heading_data"), caption=caption)

    def format_step_name(self, step_index: int) -> str:
        step = self.run.steps[step_index]
        if step.phase == "given":
            return self.format_settings()
        if step.phase == "merge":
            merge_number = step_index - self.run.last_kmeans_index
            return self.formatter("heading_merge", len(step.means), merge=merge_number)
        return self.formatter(f"heading_{step.phase}", iteration=step.iteration)

    def format_heading(self, step_index: int) -> str:
        if step_index != self.run.last_kmeans_index or self.run.source.is_external:
            return self.format_step_name(step_index)
        template_key = "heading_converged" if self.run.converged else "heading_not_converged"
        return self.formatter(template_key, heading=self.format_step_name(step_index))

    def format_caption(self, step_index: int, include_cost: bool | None = None) -> str:
        """Format the caption of the step at `step_index`.

        If `include_cost` is None, only the last k-means step and the last merge include the cost.
        """
        run = self.run
        step = run.steps[step_index]
        if (finding := run.displayed_finding) and step_index == finding.step:
            return finding.format_message(run.points, step.iteration, self.formatter)
        if step.phase == "given":
            description = self.formatter("given", run.k)
        elif step_index == run.last_kmeans_index:
            description = self._describe_termination(step)
        else:
            description = self._describe_step(step)
        if include_cost is None:
            is_last_step = step_index in (run.last_kmeans_index, len(run.steps) - 1)
            include_cost = is_last_step and run.has_centers
        return join_sentences(description, self._describe_cost(step) if include_cost else "")

    def _describe_step(self, step: Step) -> str:
        run = self.run
        formatter = self.formatter
        if step.phase == "start":
            if run.source is RunSource.HISTORY and run.starts_with_labels:
                return formatter("start_labels")
            return formatter(f"start_{get_init_template_key(run.init)}")
        if step.empty_clusters:
            return formatter("emptied", len(step.empty_clusters))
        if step.phase == "merge":
            return formatter("merge")
        if self.beta_text and step.iteration > 0:
            return formatter(f"soft_{step.phase}", beta=self.beta_text)
        is_custom_step = step.phase in self.custom_function_names
        key_prefix = "own" if is_custom_step else KEY_PREFIX_BY_MATCH_STATUS.get(step.match_status)
        description = formatter(f"{key_prefix}_{step.phase}" if key_prefix else step.phase)
        if step.switched:
            return join_sentences(description, formatter(self.switched_template_key, step.switched))
        return description

    def _describe_termination(self, step: Step) -> str:
        run = self.run
        formatter = self.formatter
        if run.source is RunSource.HISTORY:
            return formatter("recorded_converged" if run.converged else "recorded_end")
        if run.cycle_start:
            return formatter("cycle", iteration=run.cycle_start)
        if not run.converged:
            warning = self._describe_step(step) if step.empty_clusters else self.get_warning()
            return join_sentences(warning, formatter("stopped", step.iteration))
        if self.beta_text:
            return self.get_warning() or formatter("converged_soft", beta=self.beta_text)
        if self.custom_function_names:
            return formatter("converged_own")
        return formatter("converged_rounding" if step.switched else "converged")

    def _describe_cost(self, step: Step) -> str:
        if step.cost is None or np.isnan(step.cost):
            return ""
        cost_text = self.formatter.format_cost(step.cost)
        if self.run.has_custom_cost:
            return self.formatter("cost_own", cost=cost_text)
        if step.phase == "merge" or step.free_energy is None:
            is_final_merge = step.phase == "merge" and step is self.run.steps[-1]
            return self.formatter("cost_final" if is_final_merge else "cost", cost=cost_text)
        energy_text = self.formatter.format_cost(step.free_energy)
        return self.formatter("cost_soft", cost=cost_text, energy=energy_text)


class JuliaCaptions(Captions):
    """Captions for Julia mode, which are empty, as in the Julia original, until a mean is NaN."""

    def __init__(self, run: Run, formatter: MessageFormatter, *_: object) -> None:
        super().__init__(run, formatter)
        indexed_steps = list(enumerate(run.steps))
        # The Julia loop continues after convergence, so all subsequent frames are identical.
        self.last_changed_index = len(indexed_steps)
        if run.converged:
            converged_index = next(index for index, step in indexed_steps if step.switched == 0)
            self.last_changed_index = converged_index - 1
        self.first_empty_step_index = next(
            (index for index, step in indexed_steps if step.empty_clusters), np.inf
        )
        has_duplicate_initial_means = len(np.unique(run.steps[0].means, axis=0)) < run.k
        self.collapse_reason = formatter(
            "collapse_equal" if has_duplicate_initial_means else "collapse_empty"
        )

    def build_header(
        self,
        time_point: TimePoint,
        should_explain_marker_size: bool = False,
        include_cost: bool | None = None,
    ) -> PanelHeader:
        has_collapsed = time_point.step_index >= self.first_empty_step_index
        return PanelHeader(caption=self.collapse_reason if has_collapsed else "")

    def format_screen_reader_text(self, time_point: TimePoint, header: PanelHeader) -> str:
        """Format `header` with a heading, and explain the identical frames after convergence."""
        caption = header.caption
        if self.last_changed_index < time_point.step_index <= self.run.last_kmeans_index:
            iteration = self.run.steps[self.last_changed_index].iteration
            caption = self.formatter("post_settled", iteration=iteration, last=self.run.iterations)
        heading = self.format_heading(time_point.step_index)
        return super().format_screen_reader_text(
            time_point, PanelHeader(name=header.name, heading=heading, caption=caption)
        )

    def get_warning(self) -> str:
        if self.first_empty_step_index == np.inf:
            return ""
        iteration = self.run.steps[int(self.first_empty_step_index)].iteration
        return (
            f"The run collapses into one cluster in iteration {iteration}, as it does in Julia. "
            f"{self.collapse_reason} Use animate instead."
        )

    def _format_convergence_status(self) -> str:
        if self.first_empty_step_index != np.inf:
            status = "collapsed"
        elif self.run.converged:
            status = "converged"
        else:
            status = "stopped"
        status_text = self.formatter(f"outcome_post_{status}")
        return f"{self.formatter('outcome_post', self.run.iterations)}, {status_text}"
