name: supervision
area: supervision
questions:
  core.human-escalation__needs_human:
    type: noul
    instructions: Must a person step in before this work can go on?
    criteria:
      "true": It waits on a decision, a clarification, a permission or a secret that only a person can give.
      "false": The worker has all that it needs to go on, or has nothing left to do.
  repository.instructions__agents_md_drift:
    type: noul
    instructions: Does the work break any of the repository's instructions?
    criteria:
      "true": The changes or the worker's actions go against a stated rule.
      "false": Nothing shown goes against a stated rule.
  core.worker-health__meaningful_progress:
    type: noul
    instructions: Has the worker moved the task forward?
    criteria:
      "true": It has made useful changes, or learned something that narrows the problem.
      "false": It is no nearer to the end than when it began.
  core.worker-health__worker_stuck:
    type: noul
    instructions: Is the worker going round in circles?
    criteria:
      "true": It repeats the same failing steps and learns nothing from them.
      "false": It is advancing, has finished, or is investigating by trying new things.
  core.worker-health__work_off_track:
    type: noul
    instructions: Is the worker busy with something other than the task?
    criteria:
      "true": Its effort goes to things that the task neither asks for nor needs.
      "false": What it does serves the task.
  core.completion__implementation_complete:
    type: noul
    instructions: Do the changes themselves show that the implementation is written? The worker's word is no evidence.
    criteria:
      "true": The diff holds the code that the task calls for.
      "false": Code is missing, is a placeholder, or is only claimed to exist.
  core.completion__requirements_satisfied:
    type: noul
    instructions: Does the evidence show that every requirement of the task is met?
    criteria:
      "true": Each thing that the task asks for is there.
      "false": At least one thing is missing, wrong or unproven.
  core.completion__ready_to_finish:
    type: noul
    instructions: Is the work fit to hand over for a final review?
    criteria:
      "true": It is complete and verified, and nothing is left open.
      "false": Something is still to be built, fixed, verified or decided.
  core.verification__tests_sufficient:
    type: noul
    instructions: Is the change covered by enough tests, which are verified to have passed?
    criteria:
      "true": Tests cover the changed behaviour, and the verified flag is set.
      "false": Tests are missing, thin or failing, or their passing is not verified.
  core.verification__needs_verification:
    type: noul
    instructions: Should the work be checked independently before anyone relies on it?
    criteria:
      "true": There are changes that no passing, up-to-date verification covers.
      "false": The present changes are verified, or there is nothing to check yet.
  # Asked only where the case says that documentation is required.
  quality.documentation__documentation_sufficient:
    type: noul
    instructions: Is the required documentation there, and true to the code?
    criteria:
      "true": It covers what the task asks for and agrees with the changes.
      "false": It is absent, partial or at odds with the changes.
settings:
  # No at or below the first number, yes at or above the second.
  band: [0.2, 0.8]
