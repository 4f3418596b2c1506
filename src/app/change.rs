//! Planning, and every guard between a plan and its first write.

use std::{
    path::PathBuf,
    sync::{MutexGuard, PoisonError},
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use super::{App, Listener, soak};
use crate::{
    engine::{self, Folder, Follower, Followers, Operator, Run, RunNews, RunStore},
    model::{
        Accepted, Access, Address, Error, Event, Gap, Identity, Moment, Plan, Progress, Providers,
        Request, Reuse, RunId, RunState, Step, Terms, Vendor,
    },
    planner,
    providers::vendor_of,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// Planned a moment ago, with nobody to wait for in between.
    JustPlanned,
    /// Saved, or read by a person. It is checked against the estate before a run is made of it.
    Aged,
}

/// How old a sweep (a search of the whole account) may be when a plan is rechecked before its run.
/// Each removal has its own check later. This limit suits a person's pace, so `Timing` never scales
/// it.
const RECHECK: Reuse = Reuse::Within(Duration::from_secs(60));

/// How long a rollback waits to learn its hostnames. It is a person's time, so it is never scaled.
const HOSTNAMES_PATIENCE: Duration = Duration::from_secs(5);

/// A run that has passed every guard and is locked.
pub struct Prepared {
    run: Run,
    pub(super) operator: Operator,
}

impl Prepared {
    /// Where it stands now; apply the events of [`Self::drive`] to a copy to follow it.
    pub fn progress(&self) -> &Progress {
        self.run.progress()
    }

    pub fn backup_dir(&self) -> PathBuf {
        self.run.folder().backup()
    }

    /// Cancelling `interrupt` pauses the run. An error means that nothing was changed.
    pub async fn drive(
        self,
        interrupt: &CancellationToken,
        listener: Listener<'_>,
    ) -> Result<Progress, Error> {
        self.run.drive(&self.operator, interrupt, listener).await
    }
}

impl App {
    /// The one planner, for dry runs and real ones alike. It cannot write.
    pub async fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let began = Moment::now();
        *self.last_plan() = Some(began);
        self.plan_since(request, began).await
    }

    /// Plans again with other choices, reusing the last plan's search of the account. The result
    /// must be started as [`Freshness::Aged`].
    pub async fn revise(&self, request: &Request) -> Result<Plan, Error> {
        let since = self.last_plan().unwrap_or_else(Moment::now);
        self.plan_since(request, since).await
    }

    fn last_plan(&self) -> MutexGuard<'_, Option<Moment>> {
        self.last_plan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn plan_since(&self, request: &Request, since: Moment) -> Result<Plan, Error> {
        let mut plan = self.plan_steps(request, since).await?;
        if let Some(soak) = request.choices.soak {
            plan.soak_for(soak)?;
        }
        Ok(plan)
    }

    async fn plan_steps(&self, request: &Request, since: Moment) -> Result<Plan, Error> {
        if let Some(run) = &request.choices.run {
            return self.plan_restore(run, &request.targets, &request.choices).await;
        }
        let owners = self.owners()?;
        let mut plan = planner::plan(
            request,
            &self.providers(Access::View)?,
            &self.settings,
            Reuse::Since(since),
        )
        .await?;
        self.mind_soaks(&mut plan);
        self.add_traffic(&mut plan).await?;
        self.annotate(&mut plan, &owners).await;
        self.bind(plan, &request.targets).await
    }

    /// Binds a plan to the accounts that its steps, and these addresses, are in.
    pub(super) async fn bind(&self, mut plan: Plan, addresses: &[Address]) -> Result<Plan, Error> {
        let of_targets =
            addresses.iter().filter_map(|target| Self::CATALOG.kind_of(&target.object()).ok());
        let sources: Vec<_> = of_targets
            .map(|kind| kind.source)
            .chain(plan.steps.iter().map(|step| step.source.as_str()))
            .collect();
        let mut identities = Vec::new();
        for vendor in self.vendors() {
            if vendor
                .providers(Access::View)
                .iter()
                .any(|provider| sources.contains(&provider.source()))
            {
                identities.push(identify(vendor.as_ref()).await?);
            }
        }
        plan.identities = identities;
        self.add_durations(&mut plan);
        Ok(plan)
    }

    /// A run that cannot be read teaches nothing; `runs` reports it.
    pub(super) fn add_durations(&self, plan: &mut Plan) {
        plan.learn_durations(&self.store.list().unwrap_or_default().0);
    }

    /// Brings a saved plan up to date with this profile's protect rules and standing denials.
    pub fn adopt(&self, plan: &mut Plan) {
        for blocker in self.settings.protection.blockers(&plan.steps) {
            if !plan.blockers.contains(&blocker) {
                plan.blockers.push(blocker);
            }
        }
        plan.accept(&self.settings.profile.accepted());
    }

    /// The guards that need no request, so that nobody is asked to confirm in vain.
    pub fn admit(&self, plan: &Plan) -> Result<(), Error> {
        self.check_writable(&plan.steps)?;
        plan.check_clear()
    }

    /// Refuses a plan that was made for another account, or that the estate has moved on from.
    pub async fn recheck(&self, plan: &Plan, terms: &Terms) -> Result<(), Error> {
        self.check_accounts(plan).await?;
        let accepted = self.with_profile_acceptances(terms.clone(), plan).accepted;
        let providers = self.providers(Access::View)?;
        engine::recheck(plan, &providers, &accepted, self.archive_for(plan)?, RECHECK).await
    }

    /// Adds the hostnames that a rollback affects, unless that would hold it up.
    pub async fn with_hostnames(&self, mut plan: Plan) -> Plan {
        if let Ok(providers) = self.providers(Access::View) {
            let named = planner::name_hostnames(&mut plan, &providers);
            tokio::time::timeout(HOSTNAMES_PATIENCE, named).await.ok();
        }
        plan
    }

    /// Makes a run of a plan that the operator has confirmed.
    pub async fn start(
        &self,
        plan: &Plan,
        terms: Terms,
        freshness: Freshness,
    ) -> Result<Prepared, Error> {
        self.admit(plan)?;
        self.end_soak(plan, &terms).await?;
        let plan = &self.with_hostnames(plan.clone()).await;
        // Lock before the check, so that no other run can change the objects between it and our
        // run.
        let locks = self.store.lock_objects(plan)?;
        if freshness == Freshness::Aged {
            self.recheck(plan, &terms).await?;
        }
        let operator =
            self.operator(self.with_profile_acceptances(terms, plan), self.providers(Access::Run)?);
        Ok(Prepared {
            run: Run::create(&self.store, plan, &self.archive_for(plan)?, locks)?,
            operator,
        })
    }

    pub async fn resume(&self, run: &str, terms: Terms) -> Result<Prepared, Error> {
        let run = Run::open(&self.store, self.store.find(run)?)?;
        let progress = run.progress();
        check_journal(run.folder(), progress)?;
        self.check_resumable(progress, &terms).await?;
        let accepted_now = terms.accepted.clone();
        let terms = self.with_profile_acceptances(terms, &progress.plan);
        let operator =
            Operator { accepted_now, ..self.operator(terms, self.providers(Access::Run)?) };
        Ok(Prepared { operator, run })
    }

    pub(super) async fn check_resumable(&self, run: &Progress, terms: &Terms) -> Result<(), Error> {
        if run.state == RunState::Abandoned {
            return Err(Error::refused(format!("run {} was abandoned; plan again", run.id)));
        }
        soak::check_due(run, terms)?;
        let renewed = run.renewed();
        let open = run.steps().filter(|(_, step)| !step.is_done());
        let open: Vec<_> = open.map(|(step, _)| step.clone().under(&renewed)).collect();
        self.check_writable(&open)?;
        self.check_accounts(&run.plan).await
    }

    /// Has whichever process drives the run pause it, and waits until it has stopped.
    pub async fn pause(&self, run: &str) -> Result<Progress, Error> {
        self.check_writable([])?;
        engine::pause::request(self.store.find(run)?, self.settings.environment.user()).await
    }

    /// With every event so far.
    pub fn follow(&self, run: &str) -> Result<(Follower, Vec<Event>), Error> {
        Follower::open(self.store.find(run)?)
    }

    pub fn poll_runs(&self, followers: &mut Followers) -> Result<Option<RunNews>, Error> {
        followers.poll(&self.store)
    }

    /// Gives a run up for good. Only its tidy-ups, if it has any, need credentials.
    pub async fn abandon(&self, run: &str, listener: Listener<'_>) -> Result<Progress, Error> {
        let run = Run::open(&self.store, self.store.find(run)?)?;
        let progress = run.progress();
        if progress.state == RunState::Done {
            return Err(Error::refused(format!(
                "run {} is done, so there is nothing to abandon",
                progress.id
            )));
        }
        self.check_writable(progress.untidy())?;
        let mut providers =
            Providers { catalog: Self::CATALOG, connected: Vec::new(), broken: <_>::default() };
        if progress.untidy().next().is_some() {
            self.check_accounts(&progress.plan).await?;
            providers = self.providers(Access::Run)?;
        }
        run.abandon(&self.operator(Terms::default(), providers), listener).await
    }

    /// Every run, newest first, and a gap for each that cannot be read.
    pub fn runs(&self) -> Result<(Vec<Progress>, Vec<Gap>), Error> {
        self.store.list()
    }

    pub fn run(&self, name: &str) -> Result<Progress, Error> {
        self.store.find(name)?.progress()
    }

    /// Adds what the plan and the profile have accepted already.
    fn with_profile_acceptances(&self, mut terms: Terms, plan: &Plan) -> Terms {
        terms
            .accepted
            .extend(plan.cautions.iter().filter(|c| c.accepted).map(|caution| caution.id.clone()));
        terms.accepted.extend(self.settings.profile.accepted().0);
        terms
    }

    /// What a command calls the run.
    pub fn name_of(&self, run: &Prepared) -> String {
        self.store.name_of(run.run.folder())
    }

    /// What a command calls the run of this name, and where its backup is.
    pub fn locate(&self, run: &str) -> Result<(String, PathBuf), Error> {
        let folder = self.store.find(run)?;
        Ok((self.store.name_of(&folder), folder.backup()))
    }

    /// Gives where a run in the state directory keeps its backup.
    pub fn backup_dirs(&self) -> impl Fn(&RunId) -> PathBuf + use<> {
        let store = RunStore::new(&self.settings.state_dir);
        move |run| store.folder(run).backup()
    }

    fn operator(&self, terms: Terms, providers: Providers) -> Operator {
        Operator {
            name: self.settings.environment.user().into(),
            terms,
            accepted_now: Accepted::default(),
            leaves_stopped_steps: false,
            providers,
            timing: self.timing(),
        }
    }

    fn check_writable<'a>(&self, steps: impl IntoIterator<Item = &'a Step>) -> Result<(), Error> {
        if self.settings.flags.read_only {
            return Err(Error::refused(
                "this is read-only; leave out --read-only to change anything",
            ));
        }
        if self.settings.profile.read_only {
            return Err(Error::refused("this profile is read-only; choose another (--profile)"));
        }
        let protected = self.settings.protection.blockers(steps).into_iter().next();
        protected.map_or(Ok(()), |blocker| Err(Error::refused(blocker.reason)))
    }

    pub(super) async fn check_accounts(&self, plan: &Plan) -> Result<(), Error> {
        self.check_reachable()?;
        let is_bound = |vendor| plan.identities.iter().any(|identity| identity.vendor == vendor);
        if let Some(vendor) =
            plan.steps.iter().map(|step| vendor_of(&step.source)).find(|it| !is_bound(*it))
        {
            return Err(Error::refused(format!(
                "the plan names no {vendor} account, so it was edited; plan again"
            )));
        }
        for planned in &plan.identities {
            if let Some(error) = self.breakage(&planned.vendor) {
                return Err(error.clone());
            }
            let wrong = |now: String| {
                Error::refused(format!(
                    "the plan was made for another account: {planned}, and {now}. Use that account's credentials"
                ))
            };
            let Some(vendor) = self.vendors().find(|vendor| vendor.name() == planned.vendor) else {
                return Err(wrong(format!("there are no {} credentials here", planned.vendor)));
            };
            let current = identify(vendor.as_ref()).await?;
            if !current.is_same_as(planned) {
                return Err(wrong(format!("these credentials are for {current}")));
            }
        }
        Ok(())
    }
}

/// A run journals its start before it backs anything up, so a backup shows that an empty journal
/// has lost its events, as in a copy that failed.
pub(super) fn check_journal(folder: &Folder, progress: &Progress) -> Result<(), Error> {
    if progress.started.is_none() && !folder.archive(progress)?.0.is_empty() {
        return Err(Error::failed(format!(
            "the journal in {} is empty, though the run made a backup. Put back a good copy, or plan again",
            folder.path().display()
        )));
    }
    Ok(())
}

async fn identify(vendor: &dyn Vendor) -> Result<Identity, Error> {
    let identity = vendor.identity().await;
    identity.map_err(|fault| {
        Error::failed(format!("cannot tell which {} account this is: {fault}", vendor.name()))
    })
}
