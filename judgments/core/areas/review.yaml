name: review
area: review
questions:
  # Round 1 screens each file for five risks.
  correctness:
    type: noul
    instructions: Will this code behave wrongly? Go by what the code shows, not by its style or its names.
    criteria:
      "true": Some input or state gives a wrong result.
      "false": Nothing shown leads to a wrong result.
  security:
    type: noul
    instructions: Does this code open a security hole? Go by what the code shows, not by its style or its names.
    criteria:
      "true": It lets someone read, change or run what they should not.
      "false": Nothing shown weakens security.
  reliability:
    type: noul
    instructions: Can this code fail in operation? Go by what the code shows, not by its style or its names.
    criteria:
      "true": It can crash, leak, race or recover badly from a fault.
      "false": Nothing shown makes it fragile.
  compatibility:
    type: noul
    instructions: Does this code break what depends on it? Go by what the code shows, not by its style or its names.
    criteria:
      "true": Existing callers, stored data or peers will stop working.
      "false": Interfaces and formats stay as their users expect.
  testGap:
    type: noul
    instructions: Do the given tests miss an important path of this code? Go by what the code shows, not by its style or its names.
    criteria:
      "true": A branch or failure that matters is exercised by no test shown.
      "false": The paths that matter are tested, or no behaviour needs a test.
  # Round 2 profiles the riskiest files.
  kind:
    type: choice
    instructions: What is this change or file mainly concerned with?
    criteria:
      logic: What the program computes or decides.
      interface: What callers or peers see of it.
      data: How data is stored, queried or converted.
      operations: Building, configuring or running it.
      tests: Checking other code.
      cosmetic: Comments, names or layout, with no effect on behaviour.
  priority:
    type: score
    instructions: How urgently should a person review this file?
    criteria: [Not at all., When there is time., Before it is merged., Before anything else.]
  # The later rounds follow up each risk. The option {each} is repeated for every region of the file.
  locate:
    type: choice
    instructions: Which region shows the risk named under `dimension` most directly?
    criteria:
      "{each}": The region at {each}.
      noMatch: No region shows it.
  mechanism.correctness:
    type: choice
    instructions: What kind of fault in behaviour does this region show?
    criteria:
      condition: A test, a bound or a branch is wrong.
      state: State is set up, changed or kept wrongly.
      dataFlow: A wrong value is passed, converted or returned.
      asyncControl: Asynchronous steps are ordered or awaited wrongly.
      other: A real fault in behaviour of another kind.
      noIssue: On a closer look there is none.
  mechanism.security:
    type: choice
    instructions: What kind of security weakness does this region show?
    criteria:
      authorization: A check of who may do this is missing or wrong.
      injection: Untrusted input is run as a query, a command or markup.
      exposure: Secrets or private data are revealed.
      unsafeDefault: A setting is unsafe unless someone changes it.
      other: A real security weakness of another kind.
      noIssue: On a closer look there is none.
  mechanism.reliability:
    type: choice
    instructions: What kind of weakness in operation does this region show?
    criteria:
      cleanup: A resource is not released.
      concurrency: Parallel work can race or deadlock.
      recovery: A failure is swallowed, or retried badly.
      crash: An input that can occur raises an unhandled error.
      other: A real weakness in operation of another kind.
      noIssue: On a closer look there is none.
  mechanism.compatibility:
    type: choice
    instructions: What kind of breaking change does this region show?
    criteria:
      api: A name or a signature that callers use is changed.
      behavior: The same call now does something else.
      dataFormat: The shape of stored or exchanged data is changed.
      protocol: The order or the rules of an exchange are changed.
      other: A real breaking change of another kind.
      noIssue: On a closer look there is none.
  mechanism.testGap:
    type: choice
    instructions: What kind of gap in the tests does this region show?
    criteria:
      branch: An ordinary branch is never taken.
      failure: The handling of an error is never exercised.
      boundary: An edge value is never tried.
      integration: The parts are never tried together.
      other: A real gap in the tests of another kind.
      noIssue: On a closer look there is none.
  severity:
    type: score
    instructions: How much harm can the risk in this region do?
    criteria:
      - None.
      - Minor, such as a rare nuisance.
      - Significant, such as a feature that fails for real users.
      - Critical, such as a breach, lost data or an outage.
  owner:
    type: choice
    instructions: Who is best placed to judge this finding?
    criteria:
      security: Those who look after access and secrets.
      api: Those who look after public interfaces and formats.
      runtime: Those who keep the system running.
      testing: Those who look after the tests.
      maintainer: The usual maintainer of this file.
settings:
  # A screen is clear at or below the first number and a risk at or above the second.
  band: [0.2, 0.7]
  # The least confidence at which a later round's answer counts.
  confidence: 0.55
