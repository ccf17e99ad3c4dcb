package note

import "github.com/baton/baton/proto"

// keywordRow gives a meaning to phrases, which commas and line ends separate.
// A star stands for any ending, or alone for any word. Case, accents and punctuation do not count.
type keywordRow struct {
	meaning proto.Meaning
	// loose marks words that may head a next step or mere advice on starting.
	loose bool
	// bare marks words that mean something only with no others beside them.
	bare    bool
	phrases string
}

// keywordRows is in order of precedence: a title takes the meaning of the first
// row with a phrase in it. Each row has English first, then German, French,
// Spanish, Portuguese, Italian, Ukrainian, Russian, Chinese, Japanese and Korean.
//
//nolint:misspell // Most of these words are not English.
func keywordRows() []keywordRow {
	return []keywordRow{
		{meaning: proto.MeaningNextStep, phrases: `
			next step*, nextstep*, next action*, next task*, next move*, next up, up next, what's next, whats next, what next,
			is next, comes next, do next, next to do, next todo*, next thing*, next work, next priorit*, next item*, work on next,
			build next, next session priorit*, next session task*, next session goal*, next session should, next session must,
			do first, do this first, do these first, check these first, check this first, fix these first, fix this first, do now, do this now, first action*, first task*, first step*, first thing*, first move,
			immediate action*, immediate task*, immediate priorit*, immediate step*, pick up, pickup point, picking up,
			resume point, resume here, resume at, resume from, resume with, continue here, continue from, continue with, your task*, your job, your mission, your assignment, first session checklist,
			deine aufgabe*, ta mission, ta tâche, tu tarea, tu misión, твоя задача, твоє завдання, 你的任务, 你的任務, あなたのタスク,
			next goal*, next objective*, next phase, next milestone, next slice, next activity, next target*, suggested next, recommended next,
			next actionable, next command*, next fix*, next focus, next feature*, next stage, next increment, next ticket*, next story,
			next * step*, next * action*, next * task*, next * move, next * work, next sprint, next iteration, next chunk, next batch, next job, next round, next experiment*,
			doing next, go next, happens next, goes next, needed next, next session plan, next session focus, next agent should, next owner action*,
			what to do now, where to go from, start next, tackle next, try next, immediate next, exact next, resume instruction*, resume step*, pickup, first priority, top priority,
			nächste* schritt*, naechste* schritt*, nächste* aufgabe*, nächste* aktion*, erste* schritt*, als nächstes, wie geht es weiter, wie es weitergeht, weiteres vorgehen,
			zuerst tun, zuerst zu tun, als erstes, so geht es weiter, so geht s weiter, wie geht s weiter, hier weitermachen, hier geht es weiter,
			prochaine* étape*, prochaine* action*, prochaine* tâche*, étape* suivante*, où reprendre, point de reprise,
			faire en premier, faire d'abord, faire ensuite, faire maintenant, par où commencer, par quoi commencer, première* action*, prochain* chantier*,
			próximo* paso*, siguiente* paso*, paso* siguiente*, próxima* acci*, siguiente* acci*, próxima* tarea*, siguiente* tarea*, qué sigue, primer paso,
			hacer primero, hacer ahora, lo primero, lo siguiente, que sigue, dónde seguir, dónde retomar, dónde continuar, dónde empezar, punto de retom*,
			próximo* passo*, próxima* etapa*, próxima* ação, próximas ações, próxima* tarefa*, prossim* pass*, volgende stap*,
			fazer primeiro, fazer agora, onde continuar, onde retomar, prossim* azion*, prossim* attività, da dove ripartire, da dove riprendere,
			наступн* крок*, наступн* ді*, наступн* завдан*, що далі, подальші кроки, следующ* шаг*, следующ* задач*, что дальше, дальнейшие шаги,
			наступн* етап*, перші кроки, следующ* этап*, следующ* действ*, первые шаги,
			з чого почати, що робити далі, с чего начать, с чего продолжить, делать дальше, ближайш* шаг*, ближайш* задач*, первым делом,
			下一步, 下步, 接下来, 接下來, 后续步骤, 後續步驟, 下一个任务, 下次继续, 下一阶段, 下一階段, 马上要做, 馬上要做, 立即要做, 先做什么, 先做什麼, 第一件事, 下一任务, 下一任務, 接续重点, 接續重點, 接手第一, 从这里开始, 從這裡開始,
			次のステップ, 次のアクション, 次にやる, 次の作業, 次のタスク, 次の一手, 次にすべき, 次回やる, 次やる, ネクスト, 最初にやる, 次のやる,
			次にする, 次に行う, 次の手順, 次回の作業, 次回のタスク, 次回タスク, 次アクション, 次タスク, まずやる, 먼저 할, 바로 할, 이어서 할,
			다음 단계, 다음 작업, 다음 할, 다음에 할, 다음 액션, 다음 스텝, bước tiếp theo, langkah selanjutnya, langkah berikutnya, następn* krok*, sonraki adım*`},
		{meaning: proto.MeaningNotVerified, phrases: `
			not verified, not yet verified, never verified, unverified, not tested, not yet tested, untested, not checked, unchecked,
			unconfirmed, not confirmed, not validated, not run, unproven, not proven, needs verif*, needs test*, to verify still, assumption*,
			wasn't verified, isn't verified, not been verified, not been tested, not verify, verification gap*,
			nicht geprüft, nicht verifiziert, nicht getestet, ungeprüft*, ungetestet*, non vérifié*, non testé*, pas été vérifié*,
			no verificad*, sin verificar, sin probar, no probad*, não verificad*, não testad*, non verificat*,
			не перевірен*, неперевірен*, не проверен*, непроверен*, 未验证, 未驗證, 未测试, 未測試, 待验证, 未検証, 未確認, 미검증, 미확인, 검증하지, 검증되지`},
		{meaning: proto.MeaningRejected, phrases: `
			rejected, discarded, dead end*, deadend*, abandoned, ruled out, did not work, didn't work, failed approach*, failed attempt*,
			what failed, tried and failed, do not retry, don't retry, alternatives considered, errors and corrections, errors corrections,
			verworfen*, sackgasse*, rejeté*, abandonné*, écarté*, impasse*, descartad*, rechazad*, no funcionó, scartat*,
			відхилен*, відкинут*, отклонен*, отвергнут*, 放弃, 放棄, 否决, 失败的尝试, 失败方案, 却下, 不採用, 폐기, 기각, 실패한`},
		{meaning: proto.MeaningOpenQuestions, phrases: `
			question*, open decision*, pending decision*, decision* needed, decision* pending, decision* required, decision* to make,
			decision* to confirm, not answered, unanswered, to decide, to be decided, undecided, unknowns, needs a decision,
			fragen, frage, rückfrage*, offene entscheidung*, pregunta*, dudas, decisiones pendientes, pergunta*, dúvida*, domande,
			питання, вопрос*, 待确认, 待確認, 疑问, 疑問, 开放问题, 待决, 質問, 未決, 要確認, 질문, 미결정`},
		{meaning: proto.MeaningConstraints, phrases: `
			constraint*, ground rules, golden rule*, do not reopen, do not violate, hard rule*, standing rule*, working rules, house rules, rules to, guardrail*, guard rails, invariant*,
			non negotiable*, restrictions, user preferences, standing instruction*, out of scope, non goals, off limits, not to do,
			do not touch, don't touch, do not change, don't change, do not break, don't break, do not modify, not to touch, must not,
			einschränkung*, vorgaben, randbedingung*, nicht anfassen, contrainte*, ne pas toucher, restricci*, no tocar, restriç*, vincol*,
			обмеження, не чіпати, ограничени*, не трогать, 约束, 約束, 禁止, 红线, 铁律, 制約, 제약, 금지`},
		{meaning: proto.MeaningConstraints, bare: true, phrases: `
			rule, rules, don't, dont, don'ts, donts, do not, never, avoid, preferences, boundaries,
			regeln, règles, reglas, regras, regole, правила, 规则, 規則, 限制, ルール, 규칙`},
		{meaning: proto.MeaningTraps, phrases: `
			trap, traps, gotcha*, watch out*, watchout*, pitfall*, caveat*, footgun*, landmine*, beware, quirk*, sharp edge*, lesson*, learnings,
			stolper*, fallstrick*, piège*, trampa*, armadilha*, пастк*, підводн*, подводн*, грабли, 坑, 陷阱, 注意, 落とし穴, ハマり, 주의, 함정`},
		{meaning: proto.MeaningOpenWork, phrases: `
			remaining, remains, what's left, whats left, is left, left to, work left, still to, still open, still need*, outstanding, pending,
			todo, todos, to do, to dos, open work, open item*, open loop*, open task*, open thread*, open issue*, open point*, is open, what's open,
			recommended action*, recommended fix*, suggested order, proposed fix*, required manual step*, required step*, owner action*, priorities for, work queue, work plan,
			way forward, go from here, to investigate, before merging, you need to do, empfohlene reihenfolge, arbeitsplan, travaux prévus, plan de travail, plan de trabajo,
			рекомендовані завдання, дальнейшая работа, план работ*, 建议的工作, 开发计划, 推奨タスク, これからの予定, 권장 작업,
			not done, not yet done, not started, not yet implemented, not implemented, not yet built, not built, unfinished, incomplete, loose end*, backlog,
			follow up*, followup*, action item*, to be done, needs to be done, needs doing, needs to happen, future work, upcoming,
			not completed, not finished, not yet committed, to finish, to complete, to implement, to fix, still missing, is missing, what's missing,
			open bug*, open problem*, unresolved, action needed, action* required, waiting on, waiting for, future enhancement*, future improvement*,
			open gap*, known gap*, left open, left undone, leftover*, not yet finished, not yet wired, not yet shipped, still broken, still owed, open follow*,
			not yet started, not fixed, not yet fixed, yet to, to be built, to be implemented, work ahead, must provide, needed from, awaiting,
			offene*, was fehlt, noch offen, ist offen, zu tun, ausstehend*, à faire, reste à, restant*, en attente,
			noch fehlt, fehlt noch, zu erledigen, unerledigt*, nicht erledigt, restarbeit*, verbleibend*, offen geblieben,
			qui reste, il reste, qui manque, point* ouvert*, chantier* ouvert*, en suspens, non fait*, pas fait*, pas encore fait*,
			pendiente*, por hacer, que falta, pendente*, pendência*, a fazer, da fare, in sospeso,
			que queda, sin hacer, sin terminar, por terminar, tarea* abierta*, tema* abierto*, punto* abierto*, em aberto, cosa manca, cosa resta,
			залишил*, треба зробити, потрібно зробити, осталось, нужно сделать, не сделано, не доделано, не зроблено, что делать, що робити,
			оставш*, остаётся, предстоит, незаверш*, не завершен*, открыт* задач*, відкрит* завдан*, 未解决, 未解決, 待解决, 待解決, 待跟进, 未竟, 待实现, 待實作, 待开发, 待修, 未做, 没做, 残って, 残件, 積み残, やり残, 未実施,
			待办, 待辦, 未完成, 待完成, 待处理, 待處理, 待做, 剩余, 剩餘, 遗留, 要做, 还没做, 尚未, 后续, 後續, 残タスク, 残作業, 残課題, 残り, 未完了, 未着手, 未対応, 未実装, やること, 実施すること, 今後,
			남은, 할 일, 할일, 해야 할, 미완료, 향후, 후속, 남아 있, 잔여, 미구현, 미해결, 앞으로`},
		{meaning: proto.MeaningDecisions, phrases: `
			decision*, decided, design choice*, choices made, entscheidung*, entschieden, décision*, decisão, decisões,
			рішення, решения, 决策, 決策, 决定, 決定, 判断, 결정`},
		// A reading list or a recipe is no step, even "for the next session".
		{meaning: proto.MeaningFiles, phrases: `
			files to read, files for, docs to read, reading list, reading order, zuerst lesen, fichiers à lire, archivos a leer, 読むもの, 読むファイル, 必读, 읽을`},
		{meaning: proto.MeaningCommands, phrases: `
			steps to repro*, steps to run, steps to test, steps to verify, steps to build, steps to install, schritte zur repro*, pasos para repro*, étapes pour repro*`},
		{meaning: proto.MeaningNextStep, bare: true, phrases: `
			next, continue, tomorrow, nächste*, weiter, suite, ensuite, siguiente*, próximo*, далі, дальше, далее, 次, 次回, 下次, 다음`},
		{meaning: proto.MeaningNextStep, loose: true, phrases: `
			next, resume, resuming, resumption, to continue, continuation, start here, where to start, start with, left off, immediate goal*, immediate objective*,
			when you return, when you come back, new session, new chat, fresh session, successor, step by step instruction*, steps to, schritte zu*, étapes pour, pasos para,
			nächste*, weitermachen, wiedereinstieg, fortsetz*, weiterarbeit*, pour continuer, la suite, cómo seguir, para seguir, ripartire, riprendere,
			prochain*, reprendre, reprise, próxim*, siguiente*, retomar, continuar, prossim*,
			наступн*, продовж*, следующ*, продолж*, 下次, 下一, 下个, 下轮, 下輪, 继续, 繼續, 接续, 接續, 接手顺序, 接手順序, 接手建议, 接手建議, 接手步骤, 建议顺序, 推荐顺序, 接手后, 接手後, 続き, 次回, 次の, 次に, 再開, 다음, 재개, 이어서`},
		{meaning: proto.MeaningOpenWork, bare: true, phrases: `
			open, left, later, tasks, plan, action plan, roadmap, priority, priorities, recommendation*, missing, gaps, checklist, actions, deferred,
			offen, aufgaben, tâches, tareas, prioridad*, план, плани, 计划, 課題, 계획`},
		{meaning: proto.MeaningGoal, bare: true, phrases: `
			goal*, objective*, mission, purpose, aim, intent, task, task specification, task description, original request, user request, request, the ask,
			ziel*, auftrag, aufgabe, objectif*, but, objetivo*, meta, obiettiv*, мета, ціль, цілі, завдання, цель, цели, задача,
			目标, 目標, 目的, ゴール, 목표, 목적`},
		{meaning: proto.MeaningInFlight, phrases: `
			in flight, inflight, in progress, wip, underway, ongoing, working on, current work, current task, current focus, half done, uncommitted,
			in arbeit, laufend*, en cours, en curso, en progreso, em andamento, in corso, в роботі, у процесі, в процесі, в работе, в процессе,
			进行中, 進行中, 作業中, 진행 중, 진행중`},
		{meaning: proto.MeaningLinks, phrases: `
			links, references, see also, further reading, pointers, reasoning lives, related doc*, resources,
			verweise, liens, références, enlaces, referencias, посилання, ссылки, 参考, 链接, リンク, 참고, 링크`},
		{meaning: proto.MeaningFiles, phrases: `
			files, file map, file list, dateien, fichiers, archivos, ficheros, arquivos, файли, файлы, 文件, 檔案, ファイル, 파일`},
		{meaning: proto.MeaningDelivery, phrases: `
			delivery, deploy* status, release status, pull request, auslieferung, livraison, entrega, доставка, 交付, デリバリー, 배포`},
		{meaning: proto.MeaningWorklog, phrases: `
			worklog, work log, session log, changelog, change log, history, timeline, verlauf, protokoll, historique, journal, historial,
			журнал, історія, история, 日志, 历史, 履歴, 作業ログ, 이력, 작업 로그`},
		{meaning: proto.MeaningDone, phrases: `
			done, completed, accomplish*, finished, shipped, what works, what changed, changes made, what we did, what i did, what happened, implemented,
			achievement*, was built, we built, erledigt*, abgeschlossen*, fertig, fait, terminé*, réalisé*, hecho, completad*, realizad*, feito, concluíd*, fatto,
			зроблено, виконано, сделано, выполнено, 完成, 完了, やったこと, 実施, 완료`},
		{meaning: proto.MeaningResults, phrases: `
			result*, findings, measurements, benchmarks, verified, ergebnis*, résultat*, risultat*, результат*, 结果, 結果, 결과`},
		{meaning: proto.MeaningCommands, phrases: `
			command*, workflow, how to run, how to test, how to verify, how to check, how to build, re check, verification, quick start, runbook,
			befehl*, comando*, команд*, 命令, 指令, コマンド, 명령`},
		{meaning: proto.MeaningTraps, phrases: `
			known issue*, known problem*, known bug*, limitations, warning*, risks, blocker*, blocked,
			bekannte* problem*, achtung, risiken, problèmes connus, problemas conocidos, відомі проблеми, известные проблемы,
			已知问题, 已知問題, 风险, 既知の, 알려진`},
		{meaning: proto.MeaningInFlight, phrases: `
			state, status, things stand, where we are, progress, situation, stand, zustand, état, estado, stato,
			стан, статус, состояние, 状态, 狀態, 现状, 現状, 現況, 进度, 状況, 状態, 상태, 현황, 상황`},
		{meaning: proto.MeaningOther, phrases: `
			handoff, hand off, handover, hand over, who continues this, keeping this file honest, system architecture, architecture,
			context, summary, overview, background, notes, note, environment, other,
			übergabe, passation, traspaso, передача, 交接, 引き継ぎ, 引継ぎ, 인수인계`},
	}
}

// fillerWords add nothing to what a title means.
const fillerWords = `
	a, an, the, and, or, of, to, for, in, on, at, with, from, by, so, far, up, i, we, you, it, is, are, was, were, be, been, has, have, s,
	this, that, these, my, our, your, what, where, how, why, who, when, here, now, still, yet, already, all, any, some, one, single, should, will, need, needs, do,
	current, currently, active, key, main, major, important, critical, immediate, immediately, exact, concrete, specific, suggested, recommended,
	proposed, planned, possible, potential, likely, logical, best, first, top, high, overall, original, primary, known, relevant, useful, very,
	session, sessions, agent, time, today, project, user, work, item, items, list, thing, things, step, steps, approach, approaches, order, ordered,
	made, taken, changed, touched, modified, reason, reasons, rationale, design, technical, architectural, locked, identity, tried, hard, standing,
	der, die, das, und, ist, aktuell*, wichtig*, sitzung, le, la, les, l, de, du, des, et, ce, qui, actuel*, el, los, las, lo, y, del, que, para, actual*, sesión,
	inmediat*, immédiat*, recomendad*, sugerid*, що, что, поточн*, текущ*, 当前, 目前, 关键, 重要, 主要, 总结, 与, 和, 建议, 事项, 事項, 工作, 任务, 项目, 的, 条件, 現在, の, こと, 内容, 현재, 주요, 사항, 작업, 일, 것`

// productNames contain a keyword by accident.
const productNames = `next js, next auth, next config, next intl, next dev, next build, next app, state machine, state management, status code*, status bar`

// verdictWords say that an item is finished. They are spelt as fold leaves them.
const verdictWords = `
	done fixed shipped merged resolved complete completed closed dropped obsolete superseded implemented
	erledigt behoben umgesetzt implementiert fait corrige resolu hecho resuelto completado feito fatto
	зроблено виконано сделано выполнено 完成 已完成 已落地 已解决 已修复 完了 済 対応済み 완료`
